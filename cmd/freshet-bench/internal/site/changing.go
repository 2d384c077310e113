package site

import (
	"fmt"
	"html"
	"net/http"
	"strconv"
	"strings"
	"time"

	"freshet/cmd/freshet-bench/internal/workload"
)

// Changing is a site of a fixed size whose pages are edited in rotation, one each Interval. Its feed announces the edits.
type Changing struct {
	Pages    []workload.Page
	Start    time.Time
	Interval time.Duration
}

func (c Changing) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Edit number n is made to page n modulo their count. Each page has had one by the start.
	latest := len(c.Pages) - 1 + int(time.Since(c.Start)/c.Interval)
	i, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/"))
	switch {
	case r.URL.Path == "/":
		fmt.Fprint(w, `<!doctype html><html lang="en"><title>Contents</title><link rel="alternate" type="application/atom+xml" href="/feed"><main>`)
		for i, p := range c.Pages {
			fmt.Fprintf(w, `<p><a href="/%d">%s</a>`, i, html.EscapeString(p.Title))
		}
	case r.URL.Path == "/feed":
		c.writeFeed(w, r.Host, latest)
	case err == nil && 0 <= i && i < len(c.Pages):
		edit, p := latest-(latest-i)%len(c.Pages), c.Pages[i]
		body := fmt.Sprintf(`<!doctype html><html lang="en"><meta charset="utf-8"><title>%s</title><main><p>%s<p>This is revision r%d.`,
			html.EscapeString(p.Title), strings.ReplaceAll(html.EscapeString(p.Text), "\n", "<p>"), edit)
		http.ServeContent(w, r, "page.html", c.timeOf(edit), strings.NewReader(body))
	default:
		http.NotFound(w, r)
	}
}

func (c Changing) timeOf(edit int) time.Time {
	return c.Start.Add(time.Duration(edit-len(c.Pages)+1) * c.Interval)
}

func (c Changing) writeFeed(w http.ResponseWriter, host string, latest int) {
	const entries = 50
	w.Header().Set("Content-Type", "application/atom+xml")
	fmt.Fprint(w, `<feed xmlns="http://www.w3.org/2005/Atom"><title>Edits</title>`)
	for back := range min(entries, len(c.Pages)) {
		i := (latest - back) % len(c.Pages)
		fmt.Fprintf(w, `<entry><id>http://%s/%d</id><link href="http://%[1]s/%[2]d"/><title>%s</title><updated>%s</updated></entry>`,
			host, i, html.EscapeString(c.Pages[i].Title), c.timeOf(latest-back).Format(time.RFC3339))
	}
	fmt.Fprint(w, "</feed>")
}
