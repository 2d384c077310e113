package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFolderFromAddToDrop(t *testing.T) {
	t.Parallel()
	const base, slides = "smb://files/team/", "smb://files/team/Tide%20talk.pptx"
	in, share, local := newInstall(t, quiet, lenient), t.TempDir(), t.TempDir()
	for name, sample := range map[string]string{"Tide talk.pptx": "slides.pptx", "Lease 1998.doc": "text.doc"} {
		content, err := os.ReadFile(repository + "/crawl/extract/testdata/office/" + sample)
		if err != nil {
			t.Fatal(err)
		}
		writeFile(t, filepath.Join(share, name), string(content))
	}
	writeFile(t, filepath.Join(share, "Layoffs.docx"), "damaged")
	writeFile(t, filepath.Join(local, `"><b>.md`), "# Otters\n"+prose("otters"))
	mentions(t, in.exits(2, "add", share).stderr, "--url")
	mentions(t, in.do("add", share, "--url", `\\files\team`), "Added "+base, "signed-in visitors")
	in.do("add", local, "--url", "file:///srv/notes", "--public")
	mentions(t, in.do("crawl"), "4 files read: 3 pages added")
	in.do("build")
	d := in.start()
	d.wantListed("q=neap", "")
	mentions(t, in.do("sources"), "folder, 2 pages", share, "Layoffs.docx: the file is damaged")
	for _, route := range []string{"/", "/status", "/api/v1/status", "/api/v1/inspect?url=" + base + "Layoffs.docx"} {
		if _, body := exchange(http.MethodGet, d.url+route, ""); strings.Contains(body, "damaged") || strings.Contains(body, share) {
			t.Errorf("%s tells a stranger of the folder: %s", route, body)
		}
	}

	form := in.signedIn(d).get(http.StatusOK, "/admin/sources/edit?url="+base)
	if !strings.Contains(form, `name="allow"`) || strings.Contains(form, `name="password"`) || strings.Contains(form, `name="render"`) {
		t.Errorf("the form of a folder is\n%s", form)
	}
	operator := in.script(d)
	operator.post(http.StatusBadRequest, "/admin/sources/add", "url", "file:///other/", "folder", local)
	operator.post(http.StatusBadRequest, "/admin/sources/edit", "url", base, "folder", local)
	operator.post(http.StatusOK, "/admin/sources/edit", "url", base, "public", "true", "reset", "true")
	in.wantHits("neap filetype:pptx", slides)
	in.wantHits("lease", base+"Lease%201998.doc")
	_, results := exchange(http.MethodGet, d.url+"/search?q=neap+OR+otters", "")
	mentions(t, results, `href="`+slides+`"`, "Slide 3", `data-windows="\\files\team\Tide talk.pptx"`, `href="file:///srv/notes/%22%3E%3Cb%3E.md"`)
	if strings.Contains(results, "<b>.md") {
		t.Error("a file's name has become markup")
	}
	mentions(t, in.do("inspect", `\\files\team\Lease 1998.doc`), "searchable", "only by its name", "tika.url")

	if err := os.Rename(filepath.Join(share, "Tide talk.pptx"), filepath.Join(share, "Tides.pptx")); err != nil {
		t.Fatal(err)
	}
	in.do("refresh", share)
	in.wantHits("neap", base+"Tides.pptx")
	in.do("remove", base+"Tides.pptx", "--reason", "legal", "--note", "A test")
	in.wantHits("neap")

	for _, format := range []string{"jsonl", "warc"} {
		other := newInstall(t, quiet)
		other.do("import", writeFile(t, filepath.Join(t.TempDir(), "pages"), in.do("export", "--format", format)))
		mentions(t, other.do("export"), base+"Lease%201998.doc", "file:///srv/notes/")
	}
	mentions(t, in.do("drop", base), "Dropped")
	in.wantHits("lease")
}
