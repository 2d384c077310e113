package pdf

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"freshet/internal/page"
)

// sample makes a PDF whose pages all draw content. PDFium rebuilds the missing cross-reference table.
func sample(pages int, content string) []byte {
	var kids, objects strings.Builder
	for i := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", 10+i)
		fmt.Fprintf(&objects, "%d 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F 3 0 R>>>>>> endobj\n", 10+i)
	}
	return fmt.Appendf(nil, `%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count %d/Kids[%s]>> endobj
3 0 obj <</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>> endobj
4 0 obj <</Length %d>> stream
%s
endstream endobj
5 0 obj <</Title(Otters)/Subject(A survey)/CreationDate(D:20210304120000Z)>> endobj
%strailer <</Root 1 0 R/Info 5 0 R>>
%%%%EOF`, pages, kids.String(), len(content), content, objects.String())
}

const twoLines = `BT /F 12 Tf 14 TL 50 700 Td (Caf\351 by the ri-) Tj (ver bank) ' ET`

var roomy = limits{Pages: 1000, TextBytes: 1 << 30, Time: time.Minute}

func TestRead(t *testing.T) {
	file, err := readFile(t.Context(), sample(2, twoLines), roomy)
	want := contents{Title: "Otters", Subject: "A survey", Created: time.Date(2021, 3, 4, 0, 0, 0, 0, time.UTC), Pages: []string{"Café by the river bank", "Café by the river bank"}}
	if err != nil || !reflect.DeepEqual(file, want) {
		t.Errorf("got %+q, %v", file, err)
	}
}

func TestEachPageWithTextIsASection(t *testing.T) {
	text, sections := joinPages([]string{"One \r\nline", " ", "Three"})
	want := []page.Section{{Anchor: "page=1", End: 8}, {Anchor: "page=3", Start: 9, TitleEnd: 9, End: 14}}
	if text != "One\nline\nThree" || !reflect.DeepEqual(sections, want) {
		t.Errorf("got %q and %+v", text, sections)
	}
}

func TestRefusalsLeaveTheEngineWorking(t *testing.T) {
	endless := sample(1000, strings.Repeat(twoLines+"\n", 20_000))
	for reason, c := range map[string]struct {
		body   []byte
		limits limits
	}{
		"damaged":              {[]byte("%PDF-1.4 and no more"), roomy},
		"empty":                {nil, roomy},
		"has 3 pages":          {sample(3, twoLines), limits{Pages: 2, TextBytes: 100, Time: time.Minute}},
		"more than 10 bytes":   {sample(1, twoLines), limits{Pages: 2, TextBytes: 10, Time: time.Minute}},
		"takes more than 50ms": {endless, limits{Pages: 1000, TextBytes: 1 << 30, Time: 50 * time.Millisecond}},
	} {
		// More often than there are sandboxes, in case one is not given back.
		for range sandboxes + 1 {
			if _, err := readFile(t.Context(), c.body, c.limits); err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("got %v, want %q", err, reason)
			}
		}
	}
	if _, err := readFile(t.Context(), sample(1, twoLines), roomy); err != nil {
		t.Error(err)
	}
}

func TestAFileThatInflatesPastTheSandboxGetsAPlainReason(t *testing.T) {
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	for range maxMemory>>20 + 1 {
		_, _ = w.Write(bytes.Repeat([]byte(" "), 1<<20))
	}
	_ = w.Close()
	body := bytes.Replace(sample(1, packed.String()), []byte("<</Length"), []byte("<</Filter/FlateDecode/Length"), 1)
	const want = "page 1 of the PDF is damaged, or needs more than 256 MiB to read"
	if _, err := readFile(t.Context(), body, roomy); err == nil || err.Error() != want {
		t.Errorf("got %v, want %q", err, want)
	}
}
