package demo

import (
	"bytes"
	"embed"
	"fmt"
	"hash/crc32"
	"html/template"
	"net/http"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
)

//go:embed sites
var files embed.FS

// document is a page of a demo site.
type document struct {
	Path, Title, Lang string
	Body              template.HTML
	NoIndex           bool
}

// layout is a site's menu and footer, which the extraction must leave out.
type layout struct {
	Name  string
	Feed  string
	Pages []document `toml:"page"`
}

func (l layout) render(doc document) ([]byte, error) {
	t, err := template.ParseFS(files, "sites/layout.html")
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, struct {
		Site layout
		Page document
	}{l, doc})
	return out.Bytes(), err
}

func loadSite(name, url string) (http.Handler, error) {
	data, err := files.ReadFile("sites/" + name + ".toml")
	if err != nil {
		return nil, err
	}
	var site layout
	if err := toml.Unmarshal(data, &site); err != nil {
		return nil, fmt.Errorf("read the demo site %s: %w", name, err)
	}
	mux := http.NewServeMux()
	var sitemap []byte
	for _, doc := range site.Pages {
		html, err := site.render(doc)
		if err != nil {
			return nil, err
		}
		pattern := "GET /" + doc.Path
		if doc.Path == "" {
			pattern += "{$}"
		}
		mux.Handle(pattern, fixed("text/html; charset=utf-8", html))
		sitemap = fmt.Appendln(sitemap, url+doc.Path)
	}
	mux.Handle("GET /sitemap.txt", fixed("text/plain", sitemap))
	robots := strings.Join([]string{"User-agent: *", "Disallow: /private/", "Sitemap: " + url + "sitemap.txt", ""}, "\n")
	mux.Handle("GET /robots.txt", fixed("text/plain", []byte(robots)))
	return mux, nil
}

// fixed serves a body that never changes, and answers a conditional request with 304.
func fixed(contentType string, body []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE(body)))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	}
}
