package journal

import (
	"slices"
	"testing"
	"time"
)

func TestAFollowerSeesEachLineOnceAcrossMidnight(t *testing.T) {
	j, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	midnight := time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)
	follower := Follow[Probe](j.Dir(), midnight.AddDate(0, 0, -3))
	var seen []string
	for _, c := range []struct {
		word    string
		at, now time.Duration
	}{
		{"too old", -5 * 24 * time.Hour, -time.Hour},
		{"evening", -time.Minute, -time.Minute},
		{"morning", time.Second, time.Second},
		{"written late", -time.Second, time.Minute},
		{"after a quiet week", 7 * 24 * time.Hour, 7 * 24 * time.Hour},
		{"with the clock set back", time.Hour, time.Hour},
	} {
		if err := j.Append(Probe{At: midnight.Add(c.at), Word: c.word}); err != nil {
			t.Fatal(err)
		}
		if err := follower.Read(midnight.Add(c.now), func(p Probe) { seen = append(seen, p.Word) }); err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"evening", "morning", "written late", "after a quiet week", "with the clock set back"}; !slices.Equal(seen, want) {
		t.Errorf("saw %q, want %q", seen, want)
	}
}
