package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestRestoringADamagedFolderCarriesOverTheLaterRemovals(t *testing.T) {
	t.Parallel()
	in, s, dropped := newInstall(t), newSite(t), newSite(t)
	pages := map[string]string{}
	for _, name := range []string{"kept", "ordered", "deleted", "reinstated"} {
		pages[name] = s.page("/"+name, name, "It eats eels.")
	}
	dropped.page("/other", "Other", "It eats eels.")
	in.releaseSite(s)
	in.releaseSite(dropped)
	in.do("remove", pages["reinstated"], "--reason", "owner", "--note", "asked")
	file := filepath.Join(t.TempDir(), "backup.tar.gz")
	in.do("backup", file)

	in.do("reinstate", pages["reinstated"])
	in.do("remove", pages["ordered"], "--reason", "legal", "--note", "a court order")
	in.do("drop", dropped.url)
	s.fail("/deleted", http.StatusGone)
	in.do("crawl", "--all")
	removals := func() string {
		days, _ := filepath.Glob(filepath.Join(in.dir, "journal", "removals", "*"))
		data, _ := os.ReadFile(days[0])
		return string(data)
	}
	journalled := removals()
	restore := func() result {
		t.Helper()
		spoil(t, filepath.Join(in.dir, "store.db"), func(data string) string { return data[:100] })
		r := in.exits(0, "restore", file)
		in.wantHits("eels", pages["kept"], pages["reinstated"])
		mentions(t, in.do("remove", "--list"), "a court order")
		if sources := in.do("sources"); strings.Contains(sources, dropped.url) {
			t.Errorf("a dropped source is back:\n%s", sources)
		}
		return r
	}

	r := restore()
	mentions(t, r.stdout+r.stderr, "1 legal or owner's removal, 1 reinstatement", "before-restore-")
	if aside, _ := filepath.Glob(filepath.Join(in.dir, "before-restore-*", "store.db")); len(aside) != 1 {
		t.Errorf("the damaged store is at %v", aside)
	}
	if strings.Contains(r.stderr, "may be missing") || removals() != journalled {
		t.Errorf("the journal was whole, and is now:\n%s\n%s", removals(), r.stderr)
	}
	in.do("doctor")

	// The journal that the first restore set aside still has them.
	spoil(t, filepath.Join(in.dir, "journal", "removals", "*"), func(string) string { return "" })
	mentions(t, restore().stderr, "may be missing")
	in.do("doctor")
}

func TestARestoreOpensNothingThatWasLimitedSinceTheBackup(t *testing.T) {
	t.Parallel()
	in, s, wiki, share := newInstall(t), newSite(t), newSite(t), t.TempDir()
	open := s.page("/open", "Open", "It eats eels.")
	s.page("/board/", "Board", "Minutes.")
	s.page("/old/", "Old", "Nothing new.")
	closed := []string{s.page("/board/minutes", "Minutes", "We spoke of eels."), wiki.page("/pay", "Pay", "It is paid in eels.")}
	writeFile(t, filepath.Join(share, "a.txt"), "A heron.")
	in.do("add", share, "--url", "smb://files/team/")
	in.do("add", "--own", s.url+"/old/", "--allow", "hr")
	in.releaseSite(s)
	in.releaseSite(wiki)
	file := filepath.Join(t.TempDir(), "backup.tar.gz")
	in.do("backup", file)

	in.do("add", "--own", s.url+"/board/", wiki.url+"/", "--allow", "hr")
	in.do("add", s.url+"/", "--exclude", "/old/")
	in.do("drop", s.url+"/old/")
	if err := os.Rename(filepath.Join(share, "a.txt"), filepath.Join(share, "b.txt")); err != nil {
		t.Fatal(err)
	}
	in.do("crawl")
	spoil(t, filepath.Join(in.dir, "store.db"), func(data string) string { return data[:100] })
	mentions(t, in.do("restore", file), wiki.url+"/ stays for the group hr")
	found := func(flags ...string) []string {
		return decode[answer](t, in.do(append([]string{"search", "--json", "eels"}, flags...)...)).urls()
	}
	if got := found("--stranger"); !slices.Equal(got, []string{open}) {
		t.Errorf("a stranger finds %v", got)
	}
	if got := found("--group", "hr"); len(got) != 1+len(closed) {
		t.Errorf("the group finds %v", got)
	}
	mentions(t, in.do("sources"), "smb://files/team/")
}

func TestOnlyCommandsThatStartAnInstallationMakeADataFolder(t *testing.T) {
	t.Parallel()
	in, s := newInstall(t), newSite(t)
	parent := filepath.Dir(writeFile(t, filepath.Join(in.dir, "notes.txt"), ""))
	mistyped := filepath.Join(parent, "dtaa")
	for _, dir := range []string{mistyped, parent} {
		for _, line := range []string{"status", "search otter", "build", "crawl", "export", "admin", "doctor", "remove example.org/a --reason legal --note x"} {
			r := in.exits(1, append(strings.Fields(line), "--data", dir)...)
			mentions(t, r.stdout+r.stderr, "no Freshet data folder at "+dir)
		}
		mentions(t, in.do("check", s.page("/a", "A", "A kingfisher."), "--data", dir), "kingfisher")
	}
	if left, _ := os.ReadDir(parent); len(left) != 1 {
		t.Errorf("the commands left %v", left)
	}
	in.do("add", s.url, "--data", mistyped)
	in.do("status", "--data", mistyped)
}

func TestAStoreThatIsDeletedOrPutBackByHandGetsItsOrdersFromTheJournal(t *testing.T) {
	t.Parallel()
	in, pages := newInstall(t), bulk(t, "heron", 3, 1)
	in.do("import", pages)
	in.do("build")
	path := filepath.Join(in.dir, "store.db")
	older, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, url := range []string{"https://example.org/1", "https://example.org/2"} {
		in.do("remove", url, "--reason", "legal", "--note", "a court order")
	}
	in.do("reinstate", "https://example.org/2")
	for _, content := range []string{string(older), ""} {
		writeFile(t, path, content)
		in.do("import", pages)
		in.do("build")
		if total := in.search("heron").Total; total != 2 {
			t.Errorf("with a store of %d bytes: %d pages, want 2", len(content), total)
		}
	}
	if r := in.exits(0, "status"); strings.Contains(r.stderr, "made again") {
		t.Errorf("a store that is up to date was changed: %s", r.stderr)
	}
}

func TestADamagedStoreReplacesNoBackup(t *testing.T) {
	t.Parallel()
	in, file := newInstall(t), filepath.Join(t.TempDir(), "backup.tar.gz")
	in.do("remove", "https://example.org/1", "--reason", "legal", "--note", "a court order")
	in.do("backup", file)
	spoil(t, filepath.Join(in.dir, "store.db"), func(data string) string { return strings.ReplaceAll(data, "court", "cocrt") })
	mentions(t, in.exits(1, "backup", file).stderr, "left as it is", "damaged")
	in.do("restore", file)
	in.do("doctor")
}

func TestARestoreBringsBackNoSnippetThatAPageHasSinceForbidden(t *testing.T) {
	t.Parallel()
	in, s := newInstall(t), newSite(t)
	url := s.page("/diary", "Diary", "The heron keeps a secret.")
	in.releaseSite(s)
	file := filepath.Join(t.TempDir(), "backup.tar.gz")
	in.do("backup", file)
	mentions(t, in.do("search", "heron"), "secret")

	s.serve("/diary", "text/html", "<meta name=robots content=nosnippet><title>Diary</title><p>The heron keeps a secret.<p>"+prose("Diary"))
	in.do("crawl", "--all")
	in.do("restore", file)
	in.wantHits("heron", url)
	if shown := in.do("search", "heron"); strings.Contains(shown, "secret") {
		t.Errorf("the snippet is back:\n%s", shown)
	}
}
