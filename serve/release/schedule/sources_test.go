package schedule

import (
	"slices"
	"testing"
	"time"
)

func TestASourceEarnsABuildAtTheEndOfItsFirstRunAndOfItsBacklog(t *testing.T) {
	// The source is added at second 100 of an installation that is days old. A run takes 50 s.
	type run struct {
		pages   uint64
		backlog bool
	}
	for name, test := range map[string]struct {
		runs map[int]run // by the second at which they end
		want []int
	}{
		"one run":                  {map[int]run{50: {pages: 1}, 200: {pages: 9}, 300: {pages: 1}}, []int{200}},
		"a backlog":                {map[int]run{200: {9, true}, 300: {9, true}, 400: {9, false}, 500: {pages: 1}}, []int{200, 400}},
		"added during a run":       {map[int]run{120: {pages: 1}, 200: {pages: 9}, 300: {pages: 1}}, []int{120, 200}},
		"its server down at first": {map[int]run{200: {}, 300: {pages: 9}, 400: {pages: 1}}, []int{300}},
	} {
		var c sourceChange
		got := simulate(600, func(second int, b *builds, f *facts) {
			switch r, ended := test.runs[second]; {
			case second == 0:
				f.Built, f.Empty = f.Now.AddDate(0, 0, -3), false
			case second == 100:
				c.reset(f.Now, f.Revision)
			case ended:
				f.Revision += r.pages
				c.crawlEnded(crawlRun{Began: f.Now.Add(-50 * time.Second), Backlog: r.backlog, Revision: f.Revision})
				f.WantedRevision = c.WantedRevision
			}
		})
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: built at %v, want %v", name, got, test.want)
		}
	}
}
