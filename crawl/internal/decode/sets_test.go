package decode

import (
	"os"
	"strings"
	"testing"

	"freshet/internal/testset"
)

func TestHTML5LibCases(t *testing.T) {
	cases := testset.Lines[struct {
		ID       string
		HTML     []byte `json:"html_b64"`
		Encoding string
	}](t, "charset", "html5lib.jsonl")
	for _, c := range cases {
		if c.ID == "test-yahoo-jp.dat/0" {
			c.Encoding = "utf-8" // it declares EUC-JP, but its Japanese is saved in UTF-8
		}
		if got := choose(c.HTML, "", declaredInMarkup); got != canonical(c.Encoding) {
			t.Errorf("%s: %s, want %s: %.200q", c.ID, got, c.Encoding, c.HTML)
		}
	}
	t.Logf("%d cases", len(cases))
}

func TestRealFiles(t *testing.T) {
	files := testset.Lines[struct{ File, Kind, Encoding, Contains string }](t, "charset", "files.jsonl")
	blind := 0
	for _, f := range files {
		body, err := os.ReadFile(testset.Path(t, "charset", f.File))
		if err != nil {
			t.Fatal(err)
		}
		read := HTML
		if f.Kind == "text" {
			read = Text
		}
		if text := read(body, ""); !strings.Contains(text, f.Contains) || text != convert(body, f.Encoding) {
			t.Errorf("%s is not read as %s (detected: %s)", f.File, f.Encoding, detect(body))
		}
		// Text ignores a declaration, so this is detection alone.
		if strings.Contains(Text(body, ""), f.Contains) {
			blind++
		}
	}
	t.Logf("%d files; %d are right by detection alone", len(files), blind)
	if 100*blind < 95*len(files) {
		t.Error("detection alone should get 95% right")
	}
}
