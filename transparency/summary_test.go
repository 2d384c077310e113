package transparency

import "testing"

func TestTheSummaryReadsWellOnSmallNumbers(t *testing.T) {
	n := measured[Count]
	for _, c := range [][2]string{
		{Promise{Kept: n(1), Missed: n(0)}.sentence("summary.fast").String(), "The promise of 15 minutes was kept on the one day that could be judged."},
		{Promise{Kept: n(0), Missed: n(2)}.sentence("summary.fast").String(), "The promise of 15 minutes was missed on both days that could be judged."},
		{Promise{Kept: n(30), Missed: n(0)}.sentence("summary.fast").String(), "The promise of 15 minutes was kept on all 30 days that could be judged."},
		{Promise{Kept: n(1), Missed: n(3)}.sentence("summary.fast").String(), "The promise of 15 minutes was kept on 1 day and missed on 3."},
		{Releases{Built: n(1), Released: n(1)}.sentences().String(), "We built 1 version of the index, and it passed every gate."},
		{Releases{Built: n(3), Released: n(2), Forced: n(1), RolledBack: n(2)}.sentences().String(),
			"We built 3 versions of the index: 2 passed every gate and 1 served only on the operator’s word. The operator rolled back twice."},
		{Releases{Built: n(0), Failed: n(1)}.sentences().String(), "We built no version of the index. 1 build broke off before the gates."},
		{Removals{Total: n(1), Legal: n(1)}.sentences().String(), "1 page left the results on a legal ground."},
		{Removals{Total: n(0), Reinstated: n(2)}.sentences().String(), "No page was removed from the results. We reinstated 2 pages."},
		{Report{Availability: measured(Share(0)), Checks: Checks{CheckCounts: CheckCounts{n(0), n(1), n(2)}}}.availabilitySentence().String(),
			"The one check from outside failed; 1 more should have been made."},
	} {
		if c[0] != c[1] {
			t.Errorf("got  %q\nwant %q", c[0], c[1])
		}
	}
}
