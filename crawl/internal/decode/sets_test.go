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
	agree := 0
	for _, c := range cases {
		// The byte after the page tells its encodings apart, and rules out UTF-8 unless the page names it.
		if body := append(c.HTML, "<p>caf\xe9 \xb1"...); Text(body, "") == Text(body, "text/html; charset="+c.Encoding) {
			agree++
		} else {
			t.Logf("%s is not read as %s", c.ID, c.Encoding)
		}
	}
	t.Logf("%d of %d agree", agree, len(cases))
	if agree < 68 {
		t.Error("want the published 68")
	}
}

func TestRealFiles(t *testing.T) {
	files := testset.Lines[struct{ File, Encoding, Declared, Contains string }](t, "charset", "files.jsonl")
	undeclared, detected := 0, 0
	for _, f := range files {
		body, err := os.ReadFile(testset.Path(t, "charset", f.File))
		if err != nil {
			t.Fatal(err)
		}
		text := Text(body, "")
		right := strings.Contains(text, f.Contains) && text == Text(body, "text/plain; charset="+f.Encoding)
		switch {
		case f.Declared != "" && !right:
			t.Errorf("%s is not read as %s", f.File, f.Encoding)
		case f.Declared == "" && right:
			undeclared, detected = undeclared+1, detected+1
		case f.Declared == "":
			undeclared++
			t.Logf("%s: %s is taken for %s", f.File, f.Encoding, detect(body))
		}
	}
	t.Logf("%d files; %d of the %d that name no encoding are right", len(files), detected, undeclared)
	if 100*detected < 95*undeclared {
		t.Error("detection should get 95% right")
	}
}
