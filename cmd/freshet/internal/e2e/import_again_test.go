package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestImportingAFolderAgainRemovesWhatIsGone(t *testing.T) {
	t.Parallel()
	const base = "https://docs.example/"
	in, dir := newInstall(t, quiet), t.TempDir()
	for _, name := range []string{"a.html", "b.html", "c.html", "d.html", "minutes.pages"} {
		writeFile(t, filepath.Join(dir, name), "<title>"+name+"</title><p>Otter. "+prose(name))
	}
	del := func(name string) {
		if err := os.Remove(filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	line := `{"url": "` + base + `line.html", "title": "Line", "text": "Otter from a file.", "author": "Ann"}`
	mentions(t, in.exits(0, "import", writeFile(t, filepath.Join(t.TempDir(), "f"), line)).stderr, "not read: author")
	mentions(t, in.exits(0, "import", dir, "--url", base).stderr, "minutes.pages")
	in.do("build")
	in.start()

	del("a.html")
	in.do("import", dir, "--url", base, "--keep")
	if total := in.search("otter").Total; total != 5 {
		t.Errorf("%d pages after --keep", total)
	}
	mentions(t, in.do("import", dir, "--url", base), "Removed 1 page", base+"a.html")
	if total := in.search("otter").Total; total != 4 {
		t.Errorf("%d pages after a file was deleted", total)
	}

	del("b.html")
	del("c.html")
	writeFile(t, filepath.Join(dir, "new.html"), "<title>New</title><p>"+prose("new"))
	mentions(t, in.exits(1, "import", dir, "--url", base).stderr, "2 of the 3 pages", "--force")
	if pages := in.exported(); len(pages) != 4 {
		t.Errorf("a refused import left %v", pages)
	}
	in.do("import", dir, "--url", base, "--force")
	if total := in.search("otter").Total; total != 2 {
		t.Errorf("%d pages after --force", total)
	}
}
