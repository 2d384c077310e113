package extract

import (
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"freshet/internal/testset"
)

// embedded matches the tags that would have LibreOffice load something else.
var embedded = regexp.MustCompile(`(?is)<script.*?</script>|<(?:img|link|iframe|object|embed)\b[^>]*>`)

// TestLibreOfficeFigures has LibreOffice turn pages of real manuals into each format, and compares our words with those of
// its own export of each file: as text, as CSV, or for slides as PDF.
func TestLibreOfficeFigures(t *testing.T) {
	if _, err := exec.LookPath("soffice"); err != nil || os.Getenv("FRESHET_FULL") == "" {
		t.Skip("this takes some minutes; install LibreOffice and set FRESHET_FULL=1 to run it")
	}
	dir := t.TempDir()
	writeLibreOfficeInputs(t, dir)
	convert := func(from, filter, to, into string) {
		files, _ := filepath.Glob(filepath.Join(dir, from))
		args := []string{"-env:UserInstallation=file://" + dir + "/profile", "--headless", "--convert-to", to, "--outdir", filepath.Join(dir, into)}
		if filter != "" {
			args = append(args, "--infilter="+filter)
		}
		if out, err := exec.CommandContext(t.Context(), "soffice", append(args, files...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	const text, table = "txt:Text (encoded):UTF8", "csv:Text - txt - csv (StarCalc):9,34,76"
	for _, c := range []struct{ format, from, filter, export string }{
		{"docx", "*.html", "HTML (StarWriter)", text}, {"odt", "*.html", "HTML (StarWriter)", text}, {"epub", "odt/*.odt", "", ""},
		{"xlsx", "*.html", "HTML (StarCalc)", table}, {"ods", "*.html", "HTML (StarCalc)", table},
		{"pptx", "*.fodp", "", "pdf"}, {"odp", "*.fodp", "", "pdf"},
	} {
		convert(c.from, c.filter, c.format, c.format)
		reference := "odt-text" // LibreOffice cannot open an EPUB, so that is compared with the file that it was made from
		if c.export != "" {
			reference = c.format + "-text"
			convert(c.format+"/*", "", c.export, reference)
		}
		files, _ := filepath.Glob(filepath.Join(dir, c.format, "*"))
		var found, wanted, ours int
		least := 1.0
		for _, file := range files {
			exports, _ := filepath.Glob(filepath.Join(dir, reference, strings.TrimSuffix(filepath.Base(file), c.format)+"*"))
			want, got := wordCounts(t, exports[0]), wordCounts(t, file)
			shared, all := 0, 0
			for word, count := range want {
				shared, all = shared+min(count, got[word]), all+count
			}
			for _, count := range got {
				ours += count
			}
			found, wanted, least = found+shared, wanted+all, min(least, float64(shared)/float64(all))
		}
		t.Logf("%s: %d files, %d words; %.2f%% found, %.2f%% in the worst file; %.2f%% of ours are LibreOffice's",
			c.format, len(files), wanted, 100*float64(found)/float64(wanted), 100*least, 100*float64(found)/float64(ours))
		if wanted == 0 || found*100 < wanted*99 {
			t.Errorf("%s: under 99%%", c.format)
		}
	}
}

// writeLibreOfficeInputs writes twelve pages of each of four manuals, each also as slides of up to eight lines.
func writeLibreOfficeInputs(t *testing.T, dir string) {
	frame, _, _ := strings.Cut(string(sample(t, "slides.fodp")), "<draw:page>")
	for _, manual := range []string{"python", "postgres", "handbook", "apache"} {
		var pages []string
		err := filepath.Walk(testset.Corpus(t, manual)+"/", func(name string, info os.FileInfo, err error) error {
			if err == nil && strings.Contains(name, ".html") && 15_000 < info.Size() && info.Size() < 80_000 {
				pages = append(pages, name)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		for i := range 12 {
			body, err := os.ReadFile(pages[i*len(pages)/12])
			if err != nil {
				t.Fatal(err)
			}
			slides := []byte(frame)
			for lines := range slices.Chunk(strings.Split(html.EscapeString(mustRead(t, fileInput("a.html", body)).Text), "\n"), 8) {
				slides = fmt.Appendf(slides, `<draw:page><draw:frame svg:x="1cm" svg:y="0cm" svg:width="26cm" svg:height="1cm">`+
					"<draw:text-box><text:p>%s</text:p></draw:text-box></draw:frame></draw:page>", strings.Join(lines, "</text:p><text:p>"))
			}
			slides = append(slides, "</office:presentation></office:body></office:document>"...)
			for ending, content := range map[string][]byte{"html": embedded.ReplaceAll(body, nil), "fodp": slides} {
				if err := os.WriteFile(fmt.Sprintf("%s/%s%d.%s", dir, manual, i, ending), content, 0o600); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
}

// wordCounts counts runs of letters and digits. In the scripts without spaces, each character counts as a word.
func wordCounts(t *testing.T, file string) map[string]int {
	body, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	text := string(body)
	if ending := filepath.Ext(file); ending != ".txt" && ending != ".csv" {
		text = mustRead(t, fileInput(filepath.Base(file), body)).Text
	}
	counts := map[string]int{}
	text = unspacedLetter.ReplaceAllString(text, " $0 ")
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
		counts[word]++
	}
	return counts
}

var unspacedLetter = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}]`)
