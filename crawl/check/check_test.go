package check

import (
	"os"
	"path/filepath"
	"testing"

	"freshet/crawl/source"
)

func TestAnEmptyTextFileIsRobotsTxtOnlyWhenAURLIsTested(t *testing.T) {
	file := filepath.Join(t.TempDir(), "notes.txt")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for url, want := range map[string]bool{"": false, "https://a.test/notes.txt": false, "https://a.test/private/": true} {
		if got, err := File(t.Context(), Request{Target: file, URL: url}, source.Config{}); (got.Robots != nil) != want || (err == nil) != want {
			t.Errorf("with %q: %+v, %v", url, got, err)
		}
	}
}
