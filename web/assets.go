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
// and the scripts in static/js into freshet.js and widget.js.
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
	bodies["freshet.js"] = slices.Concat(read("js/hits.js"), read("js/pages.js"))
	styles, _ := json.Marshal(string(read("js/widget.css")) + string(read("css/3-live.css")))
	// The function keeps the widget's names apart from those of its host's scripts.
	bodies["widget.js"] = fmt.Appendf(nil, "(() => {\n\"use strict\";\n%s\nconst styles = %s;\n\n%s})();\n", read("js/hits.js"), styles, read("js/widget.js"))
	all := map[string]asset{}
	for name, body := range bodies {
		all[name] = asset{body, strconv.FormatUint(uint64(crc32.ChecksumIEEE(body)), 36)}
	}
	return all
})

func (l links) asset(name string) string {
	return l.path("/static/" + name + "?v=" + assets()[name].stamp)
}

func serveAsset(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("name")
	a, ok := assets()[name]
	if !ok {
		return errNotFound
	}
	if r.URL.Query().Get("v") == a.stamp {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	return write(w, http.StatusOK, assetTypes[path.Ext(name)], a.body)
}
