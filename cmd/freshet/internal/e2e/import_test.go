package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type exportedPage struct{ URL, Type, Title, Lang, Published string }

func (in *install) exported() (pages []exportedPage) {
	in.t.Helper()
	for line := range strings.Lines(in.do("export")) {
		pages = append(pages, decode[exportedPage](in.t, line))
	}
	return pages
}

func TestImportKeepsTheGoodLinesAndContactsNobody(t *testing.T) {
	t.Parallel()
	in, web := newInstall(t), newSite(t)
	file := writeFile(t, filepath.Join(t.TempDir(), "pages.jsonl"), fmt.Sprintf(`{"url": "%[1]s/a", "title": "Otters", "text": "River otters.", "lang": "en-GB", "published": "2024-03-14"}
{"url": "\u001b[2J", "text": "x"}
{"url": "%[1]s/b", "title": "Выдры", "text": "Выдры живут в реках и озёрах, где они ловят рыбу и проводят большую часть своего времени в воде."}
{"url": "%[1]s/secret", "title": "Secret", "text": "Not to be shown."}
`, web.url))
	in.do("remove", web.url+"/secret", "--reason", "legal", "--note", "A court order")

	r := in.exits(1, "import", file)
	mentions(t, r.stdout, "2 pages: 2 new")
	mentions(t, r.stderr, "pages.jsonl, line 2", "1 page under a legal or owner's removal")
	if strings.Contains(r.stderr, "\x1b") {
		t.Errorf("a control code reached the terminal: %q", r.stderr)
	}
	want := []exportedPage{{web.url + "/a", "html", "Otters", "en", "2024-03-14T00:00:00Z"}, {web.url + "/b", "html", "Выдры", "ru", ""}}
	if got := in.exported(); !slices.Equal(got, want) {
		t.Errorf("exported %v, want %v", got, want)
	}
	mentions(t, in.exits(1, "import", file).stdout, "0 new, 0 changed, 2 unchanged")
	if n := len(web.seen()); n > 0 {
		t.Errorf("the site got %d requests", n)
	}
}

func TestImportAFolderAndMoveItByExport(t *testing.T) {
	t.Parallel()
	in, dir := newInstall(t), t.TempDir()
	for name, content := range map[string]string{
		"index.html":     `<title>Home</title><meta name="robots" content="max-snippet:20"><h2>Hello</h2><p>See <a href="sub/a%20%231.htm" rel=nofollow>this</a>. <span data-nosnippet>Quietly.</span>`,
		"sub/a #1.htm":   "<meta charset=windows-1252><title>Caf\xe9</title><p>" + prose("a"),
		"notes.txt":      "Notes\n" + prose("b"),
		"private.html":   `<meta name="robots" content="noindex"><p>Hidden`,
		"old.html":       `<meta http-equiv="refresh" content="0; url=index.html">`,
		".git/x.html":    "<p>Hidden",
		"style.css":      "p {}",
		"_sources/a.txt": "A copy",
	} {
		writeFile(t, filepath.Join(dir, name), content)
	}
	mentions(t, in.exits(2, "import", dir).stderr, "--url")
	mentions(t, in.exits(0, "import", dir, "--url", "docs.example/v1").stderr, "1 page marked noindex", "1 page with only a redirect")
	var got []string
	for _, p := range in.exported() {
		got = append(got, strings.TrimPrefix(p.URL, "https://docs.example/v1/")+" "+p.Type+" "+p.Title)
	}
	if want := []string{"index.html html Home", "notes.txt txt Notes", "sub/a%20%231.htm html Café"}; !slices.Equal(got, want) {
		t.Errorf("exported %q, want %q", got, want)
	}

	export, other := in.do("export"), newInstall(t)
	mentions(t, export, `"max_snippet":20`, `"no_rank":true`, `"unquotable"`, `"headings"`)
	piped := other.command(t.Context(), "import", "-")
	piped.Stdin = strings.NewReader(export)
	if out, err := piped.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if again := other.do("export"); again != export {
		t.Errorf("the export changed on its way:\n%s\n%s", export, again)
	}

	writeFile(t, filepath.Join(dir, "index.html"), `<meta name="robots" content="noindex"><p>Withdrawn`)
	in.do("import", dir, "--url", "https://docs.example/v1/")
	if pages := in.exported(); len(pages) != 2 {
		t.Errorf("a page that now says noindex is still there: %v", pages)
	}
}

func TestImportThroughTheDaemonIsSearchableAfterABuild(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	in.start()
	for _, animal := range []string{"otters", "badgers"} {
		line := fmt.Sprintf(`{"url": "https://example.org/a", "title": "Animals", "text": "All about %s."}`, animal)
		in.do("import", writeFile(t, filepath.Join(t.TempDir(), "pages.jsonl"), line))
		in.do("build")
		in.wantHits(animal, "https://example.org/a")
	}
}
