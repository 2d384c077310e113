package extract

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"freshet/internal/quality"
)

// readSaved reads a gzipped page of the public sets, and checks it for false alarms.
func readSaved(t *testing.T, url string, path string) Document {
	t.Helper()
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	body, err := io.ReadAll(unzipped)
	if err != nil {
		t.Fatal(err)
	}
	contentType := "text/html"
	if utf8.Valid(body) { // the sets keep no headers, and saved many pages as UTF-8 whatever their meta tags say
		contentType += "; charset=utf-8"
	}
	doc, err := Read(t.Context(), Input{URL: url, Header: http.Header{"Content-Type": {contentType}}, Body: body})
	if err != nil {
		t.Fatalf("%s: %v", url, err)
	}
	// Three of the saved pages are a bot wall's script or frame, with no paragraph at all.
	fault := quality.Check(doc.Content)
	if wall := (fault == quality.Empty || fault == quality.BotChallenge) && !bytes.Contains(body, []byte("</p>")); fault != "" && !wall {
		t.Errorf("%s: false alarm: %s: %.200q", url, fault, doc.Text)
	}
	return doc
}

var token = regexp.MustCompile(`[\p{L}\p{N}_]+`)

func shingles(text string) map[string]int {
	tokens := token.FindAllString(text, -1)
	counts := map[string]int{}
	for i := 0; i < len(tokens) && (i == 0 || i+4 <= len(tokens)); i++ {
		counts[strings.Join(tokens[i:min(i+4, len(tokens))], " ")]++
	}
	return counts
}

// overlap returns the sizes of two multisets' intersection, of the first and of the second.
func overlap(got, want map[string]int) (common, gotten, wanted float64) {
	for key, n := range got {
		common += float64(min(n, want[key]))
		gotten += float64(n)
	}
	for _, n := range want {
		wanted += float64(n)
	}
	return common, gotten, wanted
}
