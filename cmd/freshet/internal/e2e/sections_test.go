package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestSectionsComeWithTheNextImportAndSurviveEveryMove(t *testing.T) {
	t.Parallel()
	const link = "https://docs.example/api.html#dive"
	in, dir := newInstall(t), t.TempDir()
	writeFile(t, filepath.Join(dir, "api.html"), `<title>API</title><p>`+prose("API")+
		`<dl><dt id=dive>dive(depth)<dd>Goes under.</dl><h2 id=deep>How to dive deep</h2><p>Breathe first.`)
	in.do("import", dir, "--url", "https://docs.example/")
	exports := []string{in.do("export"), in.do("export", "--format", "warc")}
	backup := filepath.Join(t.TempDir(), "backup.tar.gz")
	in.do("backup", backup)

	for _, export := range exports {
		moved := newInstall(t)
		moved.do("import", writeFile(t, filepath.Join(t.TempDir(), "pages"), export))
		moved.do("build")
		mentions(t, moved.do("search", "dive"), "§ dive(depth)", link, "Goes under.", "Also: How to dive deep")
	}
	restored := newInstall(t)
	restored.do("restore", backup)
	mentions(t, restored.do("search", "dive"), link)

	// An earlier release stored the same text without sections.
	earlier := newInstall(t)
	earlier.do("import", writeFile(t, filepath.Join(t.TempDir(), "pages"), strings.Replace(exports[0], `"sections"`, `"other"`, 1)))
	earlier.do("build")
	if shown := earlier.do("search", "dive"); !strings.Contains(shown, "api.html") || strings.Contains(shown, link) {
		t.Errorf("without sections:\n%s", shown)
	}
	earlier.do("import", dir, "--url", "https://docs.example/")
	earlier.do("build")
	mentions(t, earlier.do("search", "dive"), link)
}
