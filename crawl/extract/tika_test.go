package extract

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"freshet/internal/config"
)

func readerWith(url string) Reader {
	settings := config.Default().Tika
	settings.URL = url
	return NewReader(settings)
}

func TestWithARealTikaServer(t *testing.T) {
	url := os.Getenv("FRESHET_TIKA")
	if url == "" {
		t.Skip("set FRESHET_TIKA to the address of an Apache Tika server that has Tesseract to run this")
	}
	reader := readerWith(url)
	if err := reader.PingConverter(t.Context()); err != nil {
		t.Fatal(err)
	}
	read := func(name string) Document {
		doc, err := reader.Read(t.Context(), fileInput(name, sample(t, name)))
		if err != nil || !doc.FromTika {
			t.Fatalf("%s: %v, %s", name, err, doc.NameOnly)
		}
		return doc
	}
	old := read("text.doc")
	same(t, "title and sections", []string{old.Title, sections(t, old)[1]}, []string{"Reiserichtlinie", "pauschalen: Pauschalen | Zürich 64 Euro"})
	same(t, "a scanned PDF", sections(t, read("scan.pdf")), []string{"page=1:  | The lighthouse lease ends in autumn"})
	same(t, "a TIFF", read("scan.tiff").Text, "The lighthouse lease ends in autumn")
	_, err := reader.Read(t.Context(), fileInput("cut.doc", sample(t, "text.doc")[:3000]))
	same(t, "a damaged file", fmt.Sprint(err), "the Tika server finds the file damaged or encrypted")
}

func TestWithoutTikaAFileIsFoundByItsName(t *testing.T) {
	for _, name := range []string{"text.doc", "scan.pdf", "scan.tiff"} {
		doc := mustRead(t, fileInput(name, sample(t, name)))
		if doc.Text != "files / "+name || doc.Provisional || !strings.Contains(doc.NameOnly.String(), "tika.url") {
			t.Errorf("%s: %+v", name, doc)
		}
	}
}

func TestAFailureOfTikaSaysNothingOfTheFile(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the file was sent along a redirect") }))
	defer elsewhere.Close()
	for want, answer := range map[string]http.HandlerFunc{
		"503 Service Unavailable":   func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"307 Temporary Redirect":    http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP,
		"its answer cannot be read": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"X-TIKA:content": "<p>cut`) },
		"no answer":                 func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		server := httptest.NewServer(answer)
		doc, err := readerWith(server.URL).Read(t.Context(), fileInput("text.doc", sample(t, "text.doc")))
		server.Close()
		if err != nil || !doc.Provisional || doc.NameOnly.String() != "the Tika server has failed ("+want+")" {
			t.Errorf("%s: %v, %s", want, err, doc.NameOnly)
		}
	}
}
