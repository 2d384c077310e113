package web

import (
	"embed"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strconv"
	"sync"

	"freshet/internal/i18n"
	"freshet/web/brand"
)

//go:embed static
var staticFiles embed.FS

// The system's own table of types may be missing or wrong, and browsers are told not to guess.
var assetTypes = map[string]string{
	".css": "text/css; charset=utf-8",
	".js":  "text/javascript; charset=utf-8",
	".svg": "image/svg+xml",
	".png": "image/png",
}

type asset struct {
	body []byte
	// stamp changes with the body, so a link that carries it can be cached for ever.
	stamp string
}

// assets holds the files of static/ by name. The style sheets in static/css are joined into freshet.css, in name order,
// and the scripts in static/js into freshet.LANG.js and widget.LANG.js, with their messages.
var assets = sync.OnceValue(func() map[string]asset {
	bodies := map[string][]byte{}
	files, _ := fs.Glob(staticFiles, "static/*.*") // embedded files cannot fail to be read
	for _, file := range files {
		bodies[path.Base(file)], _ = staticFiles.ReadFile(file)
	}
	sheets, _ := fs.Glob(staticFiles, "static/css/*.css")
	for _, file := range sheets {
		sheet, _ := staticFiles.ReadFile(file)
		bodies["freshet.css"] = append(bodies["freshet.css"], sheet...)
	}
	read := func(file string) []byte {
		body, _ := staticFiles.ReadFile("static/" + file)
		return body
	}
	styles, _ := json.Marshal(string(read("js/widget.css")) + string(read("css/3-live.css")))
	for _, l := range i18n.All {
		bodies[scriptName("freshet", l)] = slices.Concat(scriptMessages(l, "script"), read("js/hits.js"), read("js/pages.js"))
		// The function keeps the widget's names apart from those of its host's scripts.
		bodies[scriptName("widget", l)] = fmt.Appendf(nil, "(() => {\n\"use strict\";\n%s%s\nconst styles = %s;\n\n%s})();\n",
			scriptMessages(l, "script", "widget"), read("js/hits.js"), styles, read("js/widget.js"))
	}
	all := map[string]asset{}
	for name, body := range bodies {
		all[name] = asset{body, stampOf(body)}
	}
	return all
})

func scriptName(stem string, l i18n.Locale) string { return stem + "." + l.Code() + ".js" }

// scriptMessages declares the constants "language" and "messages", which has those of some sections.
func scriptMessages(l i18n.Locale, sections ...string) []byte {
	messages, _ := json.Marshal(l.Forms(sections...)) // they are strings
	return fmt.Appendf(nil, "const language = %q;\nconst messages = %s;\n\n", l.Code(), messages)
}

func (l links) asset(name string) string {
	return l.base + "/static/" + name + "?v=" + assets()[name].stamp
}

// brandFile is asset for a file of the operator's.
func (l links) brandFile(f brand.File) string {
	return l.base + "/static/" + f.Name + "?v=" + stampOf(f.Body)
}

func stampOf(body []byte) string { return strconv.FormatUint(uint64(crc32.ChecksumIEEE(body)), 36) }

func (s *server) serveAsset(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("name")
	a, ok := assets()[name]
	mediaType := assetTypes[path.Ext(name)]
	for _, f := range s.brand.Files.All() {
		if f.Name == name {
			a, ok, mediaType = asset{f.Body, stampOf(f.Body)}, true, f.Type
			// Drawing programs put styles and pictures inside an SVG. A script in one must still not run.
			w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox")
		}
	}
	if !ok {
		return errNotFound
	}
	if r.URL.Query().Get("v") == a.stamp {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	return write(w, http.StatusOK, mediaType, a.body)
}
