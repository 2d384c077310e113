package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestClusterIsSharedSafelyByADataFolderAndItsCopy(t *testing.T) {
	t.Parallel()
	c, original := newOpenSearch(t), newInstall(t)
	original.importHerons(0, herons)
	c.use(original, "opensearch", quiet)
	first, second := original.release(), original.release()
	copied := newInstall(t)
	if err := os.CopyFS(copied.dir, os.DirFS(original.dir)); err != nil {
		t.Fatal(err)
	}
	want := func(in *install, pages int) {
		t.Helper()
		if total := in.search("heron").Total; total != pages {
			t.Errorf("%s finds %d pages, want %d", in.dir, total, pages)
		}
	}

	mentions(t, copied.exits(1, "search", "heron").stderr, "copied from", "freshet build")
	d := copied.start()
	d.awaitHits("heron", herons)
	copied.do("remove", d.search("heron").urls()[0], "--reason", "owner", "--note", "only in the copy")
	for range 3 {
		copied.release()
	}
	c.await(second, first, second)
	want(original, herons)

	theirs := &openSearch{t: t, nodes: c.nodes, prefix: c.prefix, dir: copied.dir}
	before := theirs.indexes()
	moved := filepath.Join(t.TempDir(), "renamed")
	if err := os.Rename(original.dir, moved); err != nil {
		t.Fatal(err)
	}
	original.dir, c.dir = moved, moved
	want(original, herons) // a renamed folder is no copy
	third, fourth, fifth := original.release(), original.release(), original.release()
	c.await(fifth, third, fourth, fifth)
	if after := theirs.indexes(); len(before) != 3 || !slices.Equal(after, before) {
		t.Errorf("the copy's indexes were %v and are %v", before, after)
	}
	want(copied, herons-1)
}
