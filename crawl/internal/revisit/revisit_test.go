package revisit

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestAPagesIntervalRunsToItsBounds(t *testing.T) {
	for changed, want := range map[bool]time.Duration{true: minPage, false: MaxPage} {
		var h History
		for range 100 {
			h = h.After(h.Interval(), changed)
		}
		if got := h.Interval(); got != want {
			t.Errorf("changed at every visit %v: %s, want %s", changed, got, want)
		}
	}
}

func TestAFeedThatPostsOftenBacksOffLater(t *testing.T) {
	now := time.Unix(1e9, 0)
	every := func(gap time.Duration) time.Duration {
		last := now.Add(-9 * time.Hour)
		return RhythmOf([]time.Time{last.Add(-gap), last, last.Add(-2 * gap)}).Interval(now)
	}
	if often, seldom := every(6*time.Hour), every(7*Day); often != time.Hour || seldom != maxFeed {
		t.Errorf("after nine quiet hours: %s and %s", often, seldom)
	}
}

func TestMidnightOnADayThatHasNone(t *testing.T) {
	zone, err := time.LoadLocation("America/Havana")
	if err != nil {
		t.Fatal(err)
	}
	if got := Midnight(time.Date(2024, 3, 9, 23, 30, 0, 0, zone), zone).Format(time.DateTime); got != "2024-03-10 01:00:00" {
		t.Error(got)
	}
}
