package audit

import (
	"fmt"
	"testing"

	"freshet/internal/store/storetest"
)

// The sample is a made-up journal with two violations, and a wall clock set back an hour between them.
func TestReadsAJournalOfFormat1AndThenOnlyWhatFollows(t *testing.T) {
	s, _ := storetest.Open(t, t.TempDir())
	a, err := Run(s, "testdata/format1")
	if err != nil {
		t.Fatal(err)
	}
	const want = "[the request for https://example.org/private at 2026-03-01T10:00:10.5Z is forbidden by robots.txt (Disallow: /private) " +
		"the request for https://example.org/early at 2026-03-01T09:01:45.7Z was sent 30.1s before the end of a pause that the site had asked for]"
	if got := fmt.Sprint(a.Violations); a.Requests != 5 || got != want {
		t.Errorf("%d requests, %s", a.Requests, got)
	}

	if err := s.Update(a.Save); err != nil {
		t.Fatal(err)
	}
	if a, err = Run(s, "testdata/format1"); err != nil || a.Requests > 0 {
		t.Errorf("after the checkpoint: %+v, %v", a, err)
	}
}
