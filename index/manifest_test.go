package index

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/index/indextest"
	"freshet/internal/page"
)

// sealedVersion builds a version of three pages, the last of which has expired.
func sealedVersion(t *testing.T) (string, Manifest) {
	t.Helper()
	dir := t.TempDir()
	var pages []page.Page
	for i, name := range []string{"a", "b", "c"} {
		pages = append(pages, doc(name, name, "Otters of river "+name, func(p *page.Page) { p.Revision = uint64(i + 1) }))
	}
	pages[2].UnavailableAfter = time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	err := BuildVersion(t.Context(), dir, Manifest{ID: "v1", Change: 3}, ClusterSettings{}, indextest.NewCorpus(pages...), "")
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

func TestVersionWhoseIndexLacksAPageOfItsManifestIsDamaged(t *testing.T) {
	dir, m := sealedVersion(t)
	m.Pages++
	if err := m.Write(dir); err != nil {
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
	want := []ListedPage{{URL: "https://example.org/b", Revision: 2}, {URL: "https://example.org/d", Revision: 5, Control: true}}
	if got := slices.Collect(list.All); err != nil || list.Pages() != 1 || !slices.Equal(got, want) {
		t.Errorf("%v, %v", got, err)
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
	if list, err := m.PageList(dir); err != nil || len(slices.Collect(list.All)) != 2 || m.Change != 2 || m.Verdicts[0].Gate != "memory" {
		t.Errorf("%+v, %v, %v", m, list, err)
	}
}
