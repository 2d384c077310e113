package e2e

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"testing"
)

const (
	samplePDF = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>> endobj
4 0 obj <</Length 52>> stream
BT /F 12 Tf 50 700 Td (Herons nest by the weir) Tj ET
endstream endobj
5 0 obj <</Type/Font/Subtype/Type1/BaseFont/Helvetica>> endobj
trailer <</Root 1 0 R>>
%%EOF`
	sampleText = "Field notes\n\nVoles dig under the caf\xe9 by the mill.\n"
)

func TestPDFAndPlainTextByEveryWayIn(t *testing.T) {
	t.Parallel()
	crawled, imported, web, dir := newInstall(t), newInstall(t), newSite(t), t.TempDir()
	pdf, text := web.serve("/a.pdf", "application/pdf", samplePDF), web.serve("/b.txt", "text/plain; charset=iso-8859-1", sampleText)
	crawled.do("add", "--own", web.url)
	crawled.do("crawl")
	files := []string{writeFile(t, filepath.Join(dir, "a.pdf"), samplePDF), writeFile(t, filepath.Join(dir, "b.txt"), sampleText)}
	imported.do("import", dir, "--url", web.url)
	for _, output := range []string{
		crawled.do("export"), imported.do("export"), crawled.do("check", "--json", pdf, text), crawled.do("check", "--json", files[0], files[1]),
	} {
		mentions(t, output, `"title":"Herons nest by the weir"`, `"title":"Field notes"`, "under the café")
	}
	crawled.do("build")
	mentions(t, crawled.do("search", "herons filetype:pdf"), pdf)
}

func TestHTTPSIsCrawledOnlyUnderATrustedCertificate(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("SSL_CERT_FILE is not read on macOS")
	}
	t.Parallel()
	in, web := newInstall(t), &site{handlers: map[string]http.HandlerFunc{}}
	server := httptest.NewTLSServer(web)
	t.Cleanup(server.Close)
	web.url = server.URL
	web.serve("/robots.txt", "text/plain", "User-agent: *\nDisallow: /private")
	web.page("/private", "Private", "Not for crawlers.")
	open := web.page("/open", "Open", "Otters.")
	in.do("add", "--own", web.url)

	in.do("crawl")
	mentions(t, in.do("sources"), "certificate")
	if seen := web.seen(); len(seen) > 0 {
		t.Errorf("%s was asked for under an unknown certificate", seen[0].URL)
	}

	root := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	in.env = []string{"SSL_CERT_FILE=" + writeFile(t, filepath.Join(t.TempDir(), "root.pem"), string(root))}
	mentions(t, in.do("crawl", "--all"), "3 requests: 2 pages added")
	mentions(t, in.do("export"), open)
}
