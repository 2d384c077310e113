package websub

import (
	"testing"
	"time"

	"freshet/crawl"
)

func TestLeaseLength(t *testing.T) {
	for seconds, want := range map[string]time.Duration{
		"86400": 24 * time.Hour, " 5 ": 5 * time.Second, "": unnamedLease, "0": unnamedLease, "-1": unnamedLease, "soon": unnamedLease,
		"31536000": maxLease, "99999999999999999999999": maxLease,
	} {
		if got := leaseLength(seconds); got != want {
			t.Errorf("%q is %s, want %s", seconds, got, want)
		}
	}
}

func TestRenewalComesBeforeTheEndAndOnlyALapseBreaksTheSubscription(t *testing.T) {
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	s := subscription{Leases: make([]lease, 3), Tries: 2, Problem: "it answers 500"}
	if s.grant(0, 10*time.Hour, start); !s.Next.Equal(start.Add(8*time.Hour)) || s.Tries != 0 || s.Problem != "" {
		t.Errorf("after the first lease: %+v", s)
	}
	if s.grant(1, 10*time.Hour, s.Next); !s.Since.Equal(start) || !s.Next.Equal(start.Add(16*time.Hour)) {
		t.Errorf("after a renewal: %+v", s)
	}
	late := start.Add(20 * time.Hour)
	if s.grant(2, 10*time.Hour, late); !s.Since.Equal(late) {
		t.Errorf("after a lapse: %+v", s)
	}
}

func TestAHubThatWorksIsKeptAndOneThatFailsGivesWay(t *testing.T) {
	topic := crawl.Topic{Hubs: []string{"a", "b"}}
	for _, c := range []struct {
		last  string
		tries int
		want  string
	}{{"", 0, "a"}, {"b", 0, "b"}, {"a", 1, "b"}, {"b", 2, "a"}, {"gone", 0, "a"}} {
		if got := (subscription{Hub: c.last, Tries: c.tries}).nextHub(topic); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	if retryAfter(0) != firstRetry || retryAfter(1) != time.Minute || retryAfter(1000) != lastRetry {
		t.Error("the retries do not slow down to their limit")
	}
}
