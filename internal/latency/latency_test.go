package latency

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
)

var noon = time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)

// step is a page published at noon that took a minute to be found, an hour to be indexed and a second to be searchable.
func step(change func(*journal.Step)) journal.Step {
	s := journal.Step{
		Step: journal.Searchable, URL: "https://example.org/", Route: page.ByFeed,
		Published: noon, Found: noon.Add(time.Minute), Indexed: noon.Add(61 * time.Minute), At: noon.Add(61*time.Minute + time.Second),
	}
	change(&s)
	return s
}

func TestEachPageIsMeasuredOrCountedAsLeftOut(t *testing.T) {
	var tally Tally
	for _, change := range []func(*journal.Step){
		func(*journal.Step) {},
		func(s *journal.Step) { s.Step = journal.Indexed },
		func(s *journal.Step) { s.URL = page.ControlOrigin + page.NightlyControl },
		func(s *journal.Step) { s.Backlog = true },
		func(s *journal.Step) { s.Route = page.ByImport },
		func(s *journal.Step) { s.Update = true },
		func(s *journal.Step) { s.Published = time.Time{} },
		func(s *journal.Step) { s.Published = noon.Add(-12 * time.Hour) },
		func(s *journal.Step) { s.Published = noon.Add(time.Hour) },
		func(s *journal.Step) { s.Published = noon.AddDate(-3, 0, 0) },
	} {
		tally.Add(step(change))
	}
	want := Table{
		Pages: 5,
		Rows: []Row{
			{page.ByFeed, ToFound, 60, 60, 1}, {page.ByFeed, ToIndexed, 3600, 3600, 5},
			{page.ByFeed, ToSearchable, 1, 1, 5}, {page.ByFeed, Whole, 3661, 3661, 1},
		},
		LeftOut: LeftOut{FirstImports: 2, Updates: 1, Undated: 2, Unbelievable: 2},
	}
	if got := tally.Table(); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestPercentilesAreRealTimesWithinOnePercent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{1, 2, 19, 20, 21, 50_000} {
		var whole, merged Tally
		var parts [3]Tally
		var seconds []float64
		for range size {
			took := time.Duration(random.Int64N(1 << (10 + random.IntN(40))))
			s := step(func(s *journal.Step) { s.Published, s.At = time.Time{}, s.Indexed.Add(took) })
			whole.Add(s)
			parts[random.IntN(len(parts))].Add(s)
			seconds = append(seconds, took.Seconds())
		}
		slices.Sort(seconds)
		row := whole.Table().Rows[1]
		for p, got := range map[int]float64{50: row.Median, 95: row.P95} {
			if exact := seconds[(size*p+99)/100-1]; got < exact || got > exact*1.01 || !slices.Contains(seconds, got) {
				t.Errorf("percentile %d of %d pages is %v, exactly %v", p, size, got, exact)
			}
		}
		for i := range parts {
			merged.Merge(&parts[i])
		}
		if !reflect.DeepEqual(merged.Table(), whole.Table()) {
			t.Errorf("%d pages give another table when tallied in parts", size)
		}
	}
}
