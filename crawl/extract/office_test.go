package extract

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/crawl/extract/internal/document"
	"freshet/crawl/extract/internal/zipxml"
	"freshet/internal/page"
)

func sample(tb testing.TB, name string) []byte {
	tb.Helper()
	body, err := os.ReadFile("testdata/office/" + name)
	if err != nil {
		tb.Fatal(err)
	}
	return body
}

func fileInput(name string, body []byte) Input {
	return Input{URL: "https://example.org/files/" + name, Body: body}
}

// sections gives each section as "anchor: title | the rest".
func sections(t *testing.T, doc Document) (all []string) {
	t.Helper()
	if err := doc.Check(doc.Text); err != nil {
		t.Fatal(err)
	}
	for _, s := range doc.Sections {
		all = append(all, fmt.Sprintf("%s: %s | %s", s.Anchor, doc.Text[s.Start:s.TitleEnd], strings.Join(strings.Fields(doc.Text[s.TitleEnd:s.End]), " ")))
	}
	return all
}

func zipped(parts map[string]string) []byte {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		part, _ := w.Create(name) // a buffer takes all
		_, _ = io.WriteString(part, parts[name])
	}
	_ = w.Close()
	return file.Bytes()
}

// relations lists pairs of a kind and a target. The kind is also the id. The types are those of the strict format.
func relations(pairs ...string) string {
	var list []string
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, fmt.Sprintf(`<Relationship Id=%q Type="http://purl.oclc.org/ooxml/officeDocument/relationships/%s" Target=%q/>`, pair[0], pair[0], pair[1]))
	}
	return "<Relationships>" + strings.Join(list, "") + "</Relationships>"
}

func docx(body string) []byte {
	return zipped(map[string]string{
		"_rels/.rels":                   relations("officeDocument", "/word/document2.xml", "core-properties", "core.xml"),
		"core.xml":                      `<p><dc:title>Document1</dc:title><dcterms:created>2020-01-02T03:04:05Z</dcterms:created></p>`,
		"word/document2.xml":            "\ufeff<?xml version=\"1.0\"?><w:document><w:body>" + body + "</w:body></w:document>",
		"word/_rels/document2.xml.rels": relations("styles", "styles.xml", "footnotes", "footnotes.xml", "diagramData", "diagrams/data1.xml"),
		"word/diagrams/data1.xml":       `<dgm:dataModel><dgm:t><a:p><a:r><a:t>Board</a:t></a:r></a:p></dgm:t></dgm:dataModel>`,
		"word/footnotes.xml": `<w:footnotes><w:footnote w:id="1"><w:p>` + run("A note.") + `</w:p></w:footnote>` +
			`<w:footnote w:id="2"><w:p>` + run("SECRET") + `</w:p></w:footnote></w:footnotes>`,
		"word/styles.xml": `<w:styles><w:docDefaults><w:lang w:val="de-DE"/></w:docDefaults>
			<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>
			<w:style w:styleId="Titel"><w:name w:val="Title"/></w:style>
			<w:style w:styleId="Kapitel"><w:name w:val="Kapitel"/><w:basedOn w:val="berschrift1"/></w:style>
			<w:style w:styleId="Inhalt"><w:basedOn w:val="berschrift1"/><w:pPr><w:outlineLvl w:val="9"/></w:pPr></w:style>
			<w:style w:styleId="Loop"><w:basedOn w:val="Loop"/><w:rPr><w:vanish/></w:rPr></w:style></w:styles>`,
	})
}

func run(text string) string { return "<w:r><w:t>" + text + "</w:t></w:r>" }

func styled(style, text string) string {
	return `<w:p><w:pPr><w:pStyle w:val="` + style + `"/></w:pPr>` + run(text) + "</w:p>"
}

func ods(rows string) []byte {
	return zipped(map[string]string{
		"mimetype":    odfType + "spreadsheet",
		"content.xml": `<d><office:body><office:spreadsheet><table:table table:name="A">` + rows + `</table:table></office:spreadsheet></office:body></d>`,
	})
}

func TestWhatLibreOfficeWrites(t *testing.T) {
	for _, c := range []struct {
		files, title, lang string
		sections           []string
	}{
		{"text.docx text.odt", "Reiserichtlinie", "de", []string{
			"anreise: Anreise | Wir fahren mit der Eisenbahn. Zweite Klasse. Pauschalen Zürich 64 Euro",
			"pauschalen: Pauschalen | Zürich 64 Euro",
			"übernachtung: Übernachtung | Belege aufheben. Frühstück zählt nicht.",
		}},
		{"sheets.xlsx sheets.ods", "Harbour budget", "en", []string{
			"sheet=1: Costs | Dredging 29 February 2024 12,345.50 19% 24691", "sheet=3: Berths | North quay free free",
		}},
		{"slides.pptx slides.odp", "Tide briefing", "en", []string{
			"slide=1: Spring tides | They follow the full moon. Mention the sluice.", "slide=3:  | Neap tides are weaker.",
		}},
	} {
		for name := range strings.FieldsSeq(c.files) {
			doc := mustRead(t, fileInput(name, sample(t, name)))
			same(t, name, []string{string(doc.Type), doc.Title, doc.Lang, doc.Published.Format(time.DateOnly)}, []string{path.Ext(name)[1:], c.title, c.lang, "2021-03-04"})
			same(t, name, sections(t, doc), c.sections)
			same(t, name+" has its footer", strings.HasSuffix(doc.Text, "\nOtterwerke GmbH"), strings.HasPrefix(name, "text"))
			same(t, name+" tells a secret", strings.Contains(doc.Text, "SECRET"), false)
		}
	}
	book := mustRead(t, fileInput("text.epub", sample(t, "text.epub")))
	same(t, "the book", append([]string{book.Title, book.Lang}, book.Headings...), []string{"Reiserichtlinie", "de", "Anreise", "Übernachtung"})
}

func TestWhatWordWrites(t *testing.T) {
	box := "<w:txbxContent><w:p>" + run("In a box.") + "</w:p></w:txbxContent>"
	field := func(mark string) string { return `<w:r><w:fldChar w:fldCharType="` + mark + `"/></w:r>` }
	doc := mustRead(t, fileInput("a.docm", docx(styled("Titel", "Rules")+styled("Inhalt", "Contents")+styled("Kapitel", "One")+
		"<w:p>"+run("Be")+"<w:proofErr/><w:ins>"+run("fore ")+"</w:ins>"+
		`<w:del><w:r><w:delText>SECRET</w:delText><w:footnoteReference w:id="2"/></w:r></w:del><w:moveFrom>`+run("SECRET")+"</w:moveFrom>"+
		`<w:r><w:rPr><w:vanish/></w:rPr><w:t>SECRET</w:t></w:r><w:r><w:rPr><w:rStyle w:val="Loop"/></w:rPr><w:t>SECRET</w:t></w:r>`+
		`<w:r><w:rPr><w:vanish w:val="0"/><w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange></w:rPr><w:t>e</w:t><w:noBreakHyphen/><w:t>mail </w:t></w:r>`+
		field("begin")+"<w:r><w:instrText>HYPERLINK SECRET</w:instrText></w:r>"+run("SECRET")+field("separate")+run("link")+field("end")+
		`<w:r><w:footnoteReference w:id="1"/><mc:AlternateContent><mc:Choice>`+box+"</mc:Choice><mc:Fallback>"+box+"</mc:Fallback></mc:AlternateContent>"+
		`<w:drawing><dgm:relIds r:dm="diagramData"/></w:drawing></w:r></w:p>`+styled("Loop", "SECRET")+
		"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc><w:p>"+run("SECRET")+"</w:p></w:tc></w:tr>"+
		"<w:tr><w:tc>"+styled("berschrift1", "One")+"<w:sdt><w:sdtContent><w:p>"+run("a")+"</w:p></w:sdtContent></w:sdt></w:tc><w:tc><w:p>"+run("b")+"</w:p></w:tc></w:tr></w:tbl>")))
	same(t, "text", doc.Text, "Rules\nContents\nOne\nBefore e-mail link\nA note.\nIn a box.\nBoard\nOne\na b")
	same(t, "sections", sections(t, doc), []string{"one: One | Before e-mail link A note. In a box. Board", "one-1: One | a b"})
	same(t, "properties", []string{string(doc.Type), doc.Title, doc.Lang}, []string{"docx", "Rules", "de"})
}

func TestATemplatesLanguageGivesWay(t *testing.T) {
	czech := fileInput("Cestovní%20řád.docx", docx("<w:p>"+run(strings.Repeat("Zaměstnanec, který jede na služební cestu, musí předem požádat svého vedoucího o souhlas. ", 4))+"</w:p>"))
	doc := mustRead(t, czech)
	same(t, "title and language", []string{doc.Title, doc.Lang}, []string{"Cestovní řád.docx", "cs"})
	short := fileInput("a.docx", docx("<w:p>"+run("Faktura")+"</w:p>"))
	short.Lang = "cs"
	same(t, "with --lang", mustRead(t, short).Lang, "cs")
}

func TestWhatExcelWrites(t *testing.T) {
	doc := mustRead(t, fileInput("a.xlsm", zipped(map[string]string{
		"_rels/.rels":                relations("officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": relations("sharedStrings", "strings.xml", "styles", "styles.xml", "worksheet", "worksheets/sheet1.xml"),
		"xl/workbook.xml":            `<workbook><workbookPr date1904="1"/><sheets><sheet name="SECRET" state="veryHidden" r:id="worksheet"/><sheet name="Open" r:id="worksheet"/></sheets></workbook>`,
		"xl/strings.xml":             `<sst><si><t>SECRET</t></si><si><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></si><si><t>two_x000D_lines</t></si></sst>`,
		"xl/styles.xml":              `<styleSheet><cellStyleXfs><xf numFmtId="9"/></cellStyleXfs><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
		"xl/worksheets/sheet1.xml": `<worksheet><sheetData><row r="1048576"><c t="s"><v>1</v></c><c t="s"><v>2</v></c><c t="s"><v>99</v></c><c s="1"><v>1</v></c>
			<c><f>SECRET()</f><v>0.30000000000000004</v></c><c t="inlineStr"><is><t>inline</t></is></c><c t="b"><v>1</v></c><c t="e"><v>#N/A</v></c>
			<c t="d"><v>2024-05-06T00:00:00Z</v></c><c r="XFD1048576"><v>4006381333931</v></c></row></sheetData></worksheet>`,
	})))
	same(t, "text", doc.Text, "Open\n東京 two lines 1904-01-02 0.3 inline TRUE 2024-05-06 4006381333931")
}

func TestAFileIsKnownByItsContent(t *testing.T) {
	word, old := sample(t, "text.docx"), sample(t, "text.doc")
	for _, c := range []struct {
		name, contentType string
		body              []byte
		want              page.Type
	}{
		{"download?id=3", "application/octet-stream", word, "docx"},
		{"a.docx", "application/zip", word, "docx"},
		{"a.DOCX", "application/x-zip-compressed", word, "docx"},
		{"a.doc", "application/msword", word, "docx"},
		{"a", "text/plain", sample(t, "slides.odp"), "odp"},
		{"a.docx", "", old, "doc"},
		{"a.doc", "", []byte(`{\rtf1 text}`), "rtf"},
		{"a.xls", "application/vnd.ms-excel", []byte("<html><table><tr><td>1"), page.HTML},
		{"a.csv", "application/vnd.ms-excel", []byte("a;b"), "csv"},
		{"a.md", "text/plain", []byte("# a"), "md"},
		{"a.md", "text/html", []byte("<h1>a"), page.HTML},
		{"a.docx", "text/html", []byte("<h1>Sign in"), page.HTML},
	} {
		in := fileInput(c.name, c.body)
		in.Header = http.Header{"Content-Type": {c.contentType}}
		same(t, c.name+" as "+c.contentType, mustRead(t, in).Type, c.want)
	}
	same(t, "an archive is downloaded", Readable("https://example.org/zipball", "application/zip"), false)

	in := fileInput("download.php?id=3", old)
	in.Header = http.Header{"Content-Disposition": {`attachment; filename="Lease 1998.doc"`}}
	doc := mustRead(t, in)
	same(t, "an old file", []string{doc.Title, doc.Text}, []string{"Lease 1998.doc", "files / download.php / Lease 1998.doc"})
}

func TestABadFileIsRefusedWithItsReason(t *testing.T) {
	word := sample(t, "text.docx")
	flipped := docx("<w:p>" + run("otter") + "</w:p>")
	flipped[bytes.LastIndex(flipped, []byte("word/document2.xml"))-30]++ // its checksum in the directory
	full := `<table:table-cell table:number-columns-repeated="16384"><text:p>x</text:p></table:table-cell>`
	for name, c := range map[string]struct {
		body []byte
		want error
	}{
		"cut.docx":      {word[:len(word)/2], zipxml.ErrDamaged},
		"text.docx":     {[]byte("no archive"), zipxml.ErrDamaged},
		"other.docx":    {zipped(map[string]string{"a.txt": "a"}), zipxml.ErrDamaged},
		"checksum.docx": {flipped, zipxml.ErrDamaged},
		"unclosed.docx": {docx("<w:p><w:r>"), zipxml.ErrDamaged},
		"entities.odt": {zipped(map[string]string{
			"mimetype": odfType + "text", "content.xml": `<!DOCTYPE d [<!ENTITY a "aa"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "other.xml">]><d><body><p>&b;&c;</p></body></d>`,
		}), zipxml.ErrDamaged},
		"bomb.docx":     {docx(strings.Repeat("<w:p/>", 1<<20)), zipxml.ErrExplodes},
		"deep.docx":     {docx(strings.Repeat("<w:p>", 10_000)), zipxml.ErrExplodes},
		"repeated.ods":  {ods(`<table:table-row table:number-rows-repeated="1048576">` + full + "</table:table-row>"), document.ErrMuchText},
		"overflow.ods":  {ods(`<table:table-row table:number-rows-repeated="99999999999999999999">` + full + "</table:table-row>"), document.ErrMuchText},
		"password.xlsx": {[]byte(oleMagic + strings.Join(strings.Split("EncryptedPackage", ""), "\x00") + "\x00\x00\x00"), zipxml.ErrLocked},
		"password.odt": {zipped(map[string]string{
			"mimetype": odfType + "text", "content.xml": "\x01\x02", "META-INF/manifest.xml": "<m><manifest:file-entry><manifest:encryption-data/></manifest:file-entry></m>",
		}), zipxml.ErrLocked},
		"protected.epub": {zipped(map[string]string{
			"mimetype": "application/epub+zip", "META-INF/container.xml": `<c><rootfile full-path="o/book.opf"/></c>`, "o/1.xhtml": "\x01\x02",
			"META-INF/encryption.xml": `<e><CipherReference URI="o/1.xhtml"/></e>`,
			"o/book.opf":              `<p><item id="1" href="1.xhtml" media-type="application/xhtml+xml"/><itemref idref="1"/></p>`,
		}), zipxml.ErrLocked},
	} {
		_, err := Read(t.Context(), fileInput(name, c.body))
		same(t, name, fmt.Sprint(err), c.want.Error())
	}
	empty := ods(`<table:table-row table:number-rows-repeated="1048576"><table:table-cell table:number-columns-repeated="16384"/></table:table-row>`)
	same(t, "a million empty rows", mustRead(t, fileInput("a.ods", empty)).Text, "A")
}

func TestCSVAsSpreadsheetsSaveIt(t *testing.T) {
	for _, body := range []string{
		"Name,Price\n\"Café \"\"Au\nlait\"\"\",\"3,50\"\n",
		"\ufeffName;Price;;\r\n;;;\r\n\"Café \"\"Au lait\"\"\";3,50;;\r\n",
		"sep=|\rName|Price\rCafé \"Au lait\"|3,50",
		"Name\tPrice\nCaf\xe9 \"Au lait\"\t3,50\n",
	} {
		doc := mustRead(t, fileInput("Prices.csv", []byte(body)))
		same(t, body, []string{doc.Title, doc.Text}, []string{"Prices.csv", "Name Price\nCafé \"Au lait\" 3,50"})
	}
}

func TestMarkdown(t *testing.T) {
	doc := mustRead(t, fileInput("a.md", []byte("---\r\ntitle: \"Tides: a guide\"\r\ndate: 2022-05-06\r\nlang: cs\r\n---\r\n"+
		"Neap *tides*\n====\nSee [the\ntable](t.md).<!-- SECRET --><script>SECRET</script>\n\n## What's `new`?\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```sh\n# no heading\n```\n")))
	same(t, "properties", []string{doc.Title, doc.Lang, doc.Published.Format(time.DateOnly)}, []string{"Tides: a guide", "cs", "2022-05-06"})
	same(t, "sections", sections(t, doc), []string{
		"neap-tides: Neap tides | See the table. What's new? a b 1 2 # no heading", "whats-new: What's new? | a b 1 2 # no heading",
	})
	same(t, "links", doc.Links, []page.Link{{URL: "https://example.org/files/t.md", Text: "the table"}})
	same(t, "code", doc.Text[doc.Code[0].Start:doc.Code[0].End], "# no heading")

	for name, costly := range map[string]string{
		"open links":         strings.Repeat("[a](", 50_000),
		"deep lists":         strings.Repeat("1. ", 10_000) + strings.Repeat("\n", 100_000),
		"one long reference": "[a]: " + strings.Repeat("x", 100_000) + strings.Repeat("\n\n[a]", 1000),
	} {
		same(t, name+" read as plain text", strings.HasPrefix(mustRead(t, fileInput("a.md", []byte("# a\n\n"+costly))).Text, "# a\n"), true)
	}
}

// FuzzParts changes one part of a file, since a change to the archive's own bytes would only fail its checksum.
func FuzzParts(f *testing.F) {
	files := map[string]map[string]string{}
	for name := range strings.FieldsSeq("text.docx text.odt text.epub sheets.xlsx sheets.ods slides.pptx slides.odp") {
		body := sample(f, name)
		archive, err := zip.NewReader(bytes.NewReader(body), int64(len(body)))
		if err != nil {
			f.Fatal(err)
		}
		files[name] = map[string]string{}
		for _, part := range archive.File {
			if r, err := part.Open(); err == nil && part.UncompressedSize64 < 20_000 && !strings.Contains(part.Name, "Layout") {
				content, _ := io.ReadAll(r)
				files[name][part.Name] = string(content)
				f.Add(name, part.Name, content)
			}
		}
	}
	f.Add("a.md", "", []byte("---\ntitle: a\n---\n# b\n[c](d) <pre>e<h1>f"))
	f.Add("a.csv", "", []byte("a;\"b\n\"\n"))
	f.Fuzz(func(t *testing.T, name, part string, body []byte) {
		if parts := maps.Clone(files[name]); parts != nil {
			parts[part] = string(body)
			body = zipped(parts)
		}
		doc, err := Read(t.Context(), fileInput(name, body))
		if _, ours := err.(InternalError); ours { //nolint:errorlint // Read returns it as it is
			t.Fatal(err)
		}
		sections(t, doc)
	})
}
