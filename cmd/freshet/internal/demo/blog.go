package demo

import (
	"context"
	"encoding/xml"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	blogName  = "Notes from the towpath"
	postEvery = 15 * time.Second
	feedSize  = 10
	feedType  = "application/rss+xml"
)

// blog dates each post with the moment that it really went up.
type blog struct {
	url, guide string
	hub        hub

	mu        sync.Mutex
	published []time.Time
}

func newBlog(url, guide string) *blog {
	b := &blog{url: url, guide: guide}
	for range 3 {
		b.publish()
	}
	return b
}

func (b *blog) publish() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.published = append(b.published, time.Now())
}

func (b *blog) keepPosting(ctx context.Context) {
	for tick := time.Tick(postEvery); ; {
		select {
		case <-tick:
			b.publish()
			if feed, err := b.feed(); err == nil {
				b.hub.push(ctx, feed)
			}
		case <-ctx.Done():
			return
		}
	}
}

func (b *blog) times() []time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.published)
}

func (b *blog) handler() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", b.serveFront)
	mux.HandleFunc("GET /feed.xml", b.serveFeed)
	mux.HandleFunc("GET /notes/{number}", b.servePost)
	mux.Handle("POST /hub", &b.hub)
	return mux
}

func (b *blog) servePage(w http.ResponseWriter, r *http.Request, doc document) {
	html, err := layout{Name: blogName, Feed: b.url + "feed.xml"}.render(doc)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	fixed("text/html; charset=utf-8", html)(w, r)
}

func (b *blog) serveFront(w http.ResponseWriter, r *http.Request) {
	body := []byte("<p>Short notes on what moves along the river. A new one goes up a few times a minute.</p><nav><ul>")
	for _, item := range b.latest() {
		body = fmt.Appendf(body, `<li><a href="%s">%s</a></li>`, item.Link, item.Title)
	}
	b.servePage(w, r, document{Title: blogName, Body: template.HTML(body) + "</ul></nav>"})
}

func (b *blog) servePost(w http.ResponseWriter, r *http.Request) {
	number, err := strconv.Atoi(r.PathValue("number"))
	times := b.times()
	if err != nil || number < 1 || number > len(times) {
		http.NotFound(w, r)
		return
	}
	if b.withdrawn(number) {
		http.Error(w, "This note has been taken down.", http.StatusGone)
		return
	}
	n, at := noteNumber(number), times[number-1]
	body := fmt.Sprintf(`<p><time datetime="%s">%s</time></p><p>%s</p><p>See <a href="%s">%s</a> in the field guide.</p>`,
		at.Format(time.RFC3339), at.Format("2 January 2006, 15:04:05"), n.text, b.guide+n.guidePath, n.animal)
	b.servePage(w, r, document{Title: n.title, Body: template.HTML(body)})
}

type feedItem struct {
	Title     string `xml:"title"`
	Link      string `xml:"link"`
	GUID      string `xml:"guid"`
	Published string `xml:"pubDate"`
	Text      string `xml:"description"`
}

func (b *blog) latest() (items []feedItem) {
	for i, at := range slices.Backward(b.times()) {
		if b.withdrawn(i + 1) {
			continue
		}
		url := b.noteURL(i + 1)
		if items = append(items, feedItem{noteNumber(i + 1).title, url, url, at.Format(time.RFC1123Z), noteNumber(i + 1).text}); len(items) == feedSize {
			break
		}
	}
	return items
}

func (b *blog) feed() ([]byte, error) {
	return xml.Marshal(struct {
		XMLName xml.Name    `xml:"rss"`
		Version string      `xml:"version,attr"`
		Title   string      `xml:"channel>title"`
		Link    string      `xml:"channel>link"`
		Items   []feedItem  `xml:"channel>item"`
		Prefix  string      `xml:"xmlns:at,attr"`
		Deleted []tombstone `xml:"channel>at:deleted-entry"`
	}{Version: "2.0", Title: blogName, Link: b.url, Items: b.latest(),
		Prefix: "http://purl.org/atompub/tombstones/1.0", Deleted: b.tombstones()})
}

func (b *blog) serveFeed(w http.ResponseWriter, r *http.Request) {
	feed, err := b.feed()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Link", fmt.Sprintf(`<%[1]shub>; rel="hub", <%[1]sfeed.xml>; rel="self"`, b.url))
	fixed(feedType, feed)(w, r)
}
