package cluster

import (
	"path/filepath"
	"testing"
)

func TestAHelloThatIsOvertakenByItsGoodbyeListsNobody(t *testing.T) {
	r, err := OpenRoster(filepath.Join(t.TempDir(), "peers.json"), Program{})
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		stay    string
		leaving bool
		listed  int
	}{{"first", false, 1}, {"first", true, 0}, {"first", false, 0}, {"second", false, 1}} {
		_, _ = r.admit(Worker, hello{Identity: Identity{Name: "w"}, Stay: step.stay, Leaving: step.leaving})
		if peers := r.Peers(); len(peers) != step.listed {
			t.Fatalf("after %+v: %+v", step, peers)
		}
	}
}
