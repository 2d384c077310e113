package index

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/internal/page"
)

// sealedVersion builds a version of three pages, the last of which has expired.
func sealedVersion(t *testing.T) (string, Manifest) {
	t.Helper()
	dir := t.TempDir()
	err := BuildVersion(t.Context(), dir, Manifest{ID: "v1", Change: 3}, ClusterSettings{}, func(yield func(page.Page, error) bool) {
		for i, name := range []string{"a", "b", "c"} {
			p := page.Page{URL: "https://example.org/" + name, Revision: uint64(i + 1), Content: page.Content{Title: name, Text: "Otters of river " + name}}
			if name == "c" {
				p.UnavailableAfter = time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
			}
			yield(p, nil)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	s, m, err := OpenVersion(t.Context(), dir, ClusterSettings{})
	if err != nil || s.Close() != nil || m.Pages != 3 {
		t.Fatalf("%+v: %v", m, err)
	}
	return dir, m
}

func TestManifestNoticesAFlipInAnyOfItsBytes(t *testing.T) {
	dir, _ := sealedVersion(t)
	path := filepath.Join(dir, manifestName)
	whole, _ := os.ReadFile(path)
	for at := range whole {
		for _, bit := range []byte{0x01, 0x20} { // 0x20 changes a letter's case, which JSON decoding forgives
			flipped := slices.Clone(whole)
			flipped[at] ^= bit
			if err := os.WriteFile(path, flipped, 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := ReadManifest(dir); err == nil {
				t.Fatalf("accepted:\n%s", flipped)
			}
		}
	}
}

func TestVersionWhoseIndexLacksAPageOfItsListIsDamaged(t *testing.T) {
	dir, m := sealedVersion(t)
	m.Pages++
	list := []pageListEntry{{URL: "https://example.org/a", Revision: 1}, {URL: "https://example.org/lost", Revision: 2}}
	if err := m.checkPageList(t.Context(), dir, list); !errors.Is(err, ErrDamaged) {
		t.Errorf("at the build: %v", err)
	}
	err := errors.Join(os.Remove(filepath.Join(dir, manifestName)), writePageList(dir, list))
	if err == nil {
		m.Files, err = sealFiles(dir)
	}
	if err := errors.Join(err, m.Write(dir)); err != nil {
		t.Fatal(err)
	}
	if _, _, err := OpenVersion(t.Context(), dir, ClusterSettings{}); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "3 of its 4") {
		t.Error(err)
	}
}

func TestPageListFollowsTheChangeLog(t *testing.T) {
	dir, m := sealedVersion(t)
	list, err := m.PageList(dir)
	err = errors.Join(err, list.Apply([]page.Change{
		{Revision: 1, URL: "https://example.org/b"}, // older than the version's copy
		{Revision: 4, URL: "https://example.org/a"},
		{Revision: 5, URL: "https://example.org/d", Page: &page.Page{Control: true}},
	}))
	if want := (PageList{"https://example.org/b": {2, false}, "https://example.org/d": {5, true}}); err != nil || list.Pages() != 1 || !maps.Equal(list, want) {
		t.Errorf("%v, %v", list, err)
	}
}

// The gates compare a rebuilt version with the page list of the outdated one.
func TestVersionOfFormat1IsOutdatedButStillListsItsPages(t *testing.T) {
	const dir = "testdata/manifest1"
	if _, _, err := OpenVersion(t.Context(), dir, ClusterSettings{}); !errors.Is(err, ErrOutdated) || errors.Is(err, ErrDamaged) {
		t.Errorf("open: %v", err)
	}
	m, err := ReadManifest(dir)
	if err != nil {
		t.Fatal(err)
	}
	if list, err := m.PageList(dir); err != nil || len(list) != 2 || m.Change != 2 || m.Verdicts[0].Gate != "memory" {
		t.Errorf("%+v, %v, %v", m, list, err)
	}
}
