package frontier

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"freshet/crawl/visit"
	"freshet/internal/i18n"
	"freshet/internal/store"
	"freshet/internal/store/storetest"
	"freshet/internal/weburl"
)

const origin = "https://a.test"

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// inStore runs a test within one transaction on a real store.
func inStore(t *testing.T, test func(tx *store.Tx, put func(...Entry))) {
	s, _ := storetest.Open(t, t.TempDir())
	err := s.Update(func(tx *store.Tx) error {
		test(tx, func(entries ...Entry) {
			for _, e := range entries {
				if err := Put(tx, e); err != nil {
					t.Error(err)
				}
			}
		})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func dueURLs(tx *store.Tx, origin string, class Class, by time.Time) (urls []string) {
	for slot := range Due(tx, origin, class, by, Slot{}) {
		urls = append(urls, slot.URL)
	}
	return urls
}

func TestWhatIsDueNowComesFirstAndBreadthFirst(t *testing.T) {
	inStore(t, func(tx *store.Tx, put func(...Entry)) {
		deep, shallow := Entry{URL: origin + "/a-deep", Depth: 300}, Entry{URL: origin + "/z-shallow", Depth: 2}
		deep.MakeDue(Backlog)
		shallow.MakeDue(Backlog)
		put(deep, shallow,
			Entry{URL: origin + "/at-noon", Class: Backlog, Due: noon}, Entry{URL: origin + "/morning", Class: Backlog, Due: noon.Add(-time.Hour)},
			Entry{URL: origin + "/later", Class: Backlog, Due: noon.Add(1)}, Entry{URL: origin + "/retired", Class: Backlog},
			Entry{URL: origin + "/news", Class: News, Due: noon}, Entry{URL: origin + ":8080/", Class: Backlog, Due: noon})
		want := []string{shallow.URL, deep.URL, origin + "/morning", origin + "/at-noon"}
		if got := dueURLs(tx, origin, Backlog, noon); !slices.Equal(got, want) {
			t.Errorf("due: %q", got)
		}
		if deep.Depth = 1; !deep.DueNow() || !deep.Due.Equal(shallow.Due) {
			t.Error("being due now depends on the depth")
		}
	})
}

func TestTheIndexesFollowEveryChange(t *testing.T) {
	inStore(t, func(tx *store.Tx, put func(...Entry)) {
		random, model := rand.New(rand.NewPCG(1, 2)), map[string]Entry{}
		origins := []string{origin, origin + ":81", origin + ".example"}
		for range 2000 {
			e := Entry{
				URL:   fmt.Sprint(origins[random.IntN(3)], "/p?n=", random.IntN(30)),
				Class: Class(random.IntN(5)), Depth: random.IntN(4), ContentHash: random.Uint64N(3),
				Kind: []visit.Kind{visit.Page, visit.Feed}[random.IntN(2)],
			}
			switch random.IntN(4) {
			case 0:
				if delete(model, e.URL); Delete(tx, e.URL) != nil {
					t.Error("not deleted")
				}
				continue
			case 1:
				e.MakeDue(e.Class)
			case 2:
				e.Due = noon.Add(time.Duration(random.IntN(10)-5) * time.Hour)
			}
			model[e.URL] = e
			put(e)
		}

		counts := map[string]int{}
		var wantFeeds, wantSame, gotFeeds []string
		for _, url := range slices.Sorted(maps.Keys(model)) {
			e := model[url]
			due := !e.Retired() && !e.Due.After(noon)
			if due {
				counts[weburl.Origin(url)]++
			}
			if slices.Contains(dueURLs(tx, weburl.Origin(url), e.Class, noon), url) != due {
				t.Errorf("%+v: due is not %t", e, due)
			}
			if e.Kind == visit.Feed {
				wantFeeds = append(wantFeeds, url)
			}
			if e.ContentHash == 1 && weburl.Origin(url) == origin {
				wantSame = append(wantSame, url)
			}
		}
		for e := range Feeds(tx, "") {
			gotFeeds = append(gotFeeds, e.URL)
		}
		if got := Count(tx, noon, 1000); !maps.Equal(got, counts) {
			t.Errorf("counted %v, want %v", got, counts)
		}
		if got := Count(tx, noon, 2); len(got) != len(origins) || got[origin] != 2 {
			t.Errorf("counted up to 2: %v", got)
		}
		if got := SameContent(tx, wantSame[0], 1, 1000); !slices.Equal(got, wantSame[1:]) || !slices.Equal(gotFeeds, wantFeeds) {
			t.Errorf("same content %q, want %q\nfeeds %q, want %q", got, wantSame[1:], gotFeeds, wantFeeds)
		}
	})
}

func TestOnlyASlotWithoutItsEntryIsVacated(t *testing.T) {
	inStore(t, func(tx *store.Tx, put func(...Entry)) {
		put(Entry{URL: origin + "/kept", Due: noon}, Entry{URL: origin + "/lost", Due: noon})
		if err := entries.Delete(tx, origin+"/lost"); err != nil {
			t.Error(err)
		}
		for _, slot := range slices.Collect(Due(tx, origin, Urgent, noon, Slot{})) {
			if _, ok := slot.Entry(tx); ok != (slot.URL == origin+"/kept") || slot.Vacate(tx) != nil {
				t.Errorf("%s has an entry: %t", slot.URL, ok)
			}
		}
		if got := dueURLs(tx, origin, Urgent, noon); !slices.Equal(got, []string{origin + "/kept"}) {
			t.Errorf("due: %q", got)
		}
	})
}

// fill sets every field of a value, so that one which is not packed is noticed.
func fill(v reflect.Value, n *int) {
	switch *n++; {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(noon.Add(time.Duration(*n) * 1001 * time.Millisecond)))
	case v.Type() == reflect.TypeFor[i18n.Message]():
		v.Set(reflect.ValueOf(i18n.Plain(fmt.Sprint("problem ", *n))))
	case v.Type() == reflect.TypeFor[*Poll]():
		v.Set(reflect.ValueOf(&Poll{Home: origin}))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, n)
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), n)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprint("text ", *n))
	default:
		v.Set(reflect.ValueOf(*n).Convert(v.Type()))
	}
}

func TestEntriesOfFormat1ArePackedWholeAndStayDue(t *testing.T) {
	var want Entry
	fill(reflect.ValueOf(&want).Elem(), new(int))
	want.URL, want.Class = origin+"/a", Backlog
	s, _ := storetest.Open(t, t.TempDir())
	err := s.Update(func(tx *store.Tx) error {
		return errors.Join(store.NewTable[Entry]("crawl.urls").Put(tx, want.URL, want), format1Due.Set(tx, "a row", true))
	})
	err = errors.Join(err, Migrate(s), s.View(func(tx *store.Tx) error {
		if got, _ := Get(tx, want.URL); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
		if got := dueURLs(tx, origin, Backlog, want.Due); len(got) != 1 || format1Due.Has(tx, "a row") {
			t.Errorf("due: %q", got)
		}
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
}
