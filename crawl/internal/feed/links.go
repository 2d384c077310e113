package feed

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"freshet/crawl/internal/linkheader"
	"freshet/internal/weburl"
)

// A link is an Atom link, with its target in normal form, unless it is a self link.
type link struct{ rel, mediaType, url, length string }

// linkTarget returns what a link holds, given its reference and that in normal form.
// A hub knows a topic by the very bytes of its self link, so a whole one is kept as it is.
func linkTarget(rel, ref, normal string) string {
	if ref = strings.TrimSpace(ref); (link{rel: rel, url: normal}).is("self") && len(ref) <= weburl.MaxLength && resolve("", ref) != "" {
		return ref
	}
	return normal
}

type links []link

func (ls links) all(rel string) (urls []string) {
	for _, l := range ls {
		if l.is(rel) && len(urls) < maxHubs && !slices.Contains(urls, l.url) {
			urls = append(urls, l.url)
		}
	}
	return urls
}

func (ls links) first(rel string) string { return cmp.Or(ls.all(rel)...) }

// page returns the alternate link, a web page rather than another format.
func (ls links) page() string {
	for _, l := range ls {
		if l.is("alternate") && (l.mediaType == "" || strings.Contains(l.mediaType, "html")) {
			return l.url
		}
	}
	return ls.first("alternate")
}

func (l link) is(rel string) bool {
	name := strings.TrimPrefix(cmp.Or(l.rel, "alternate"), "http://www.iana.org/assignments/relation/")
	return l.url != "" && slices.Contains(strings.Fields(strings.ToLower(name)), rel)
}

func (f *Feed) takeLinks(ls links) {
	f.Link = cmp.Or(f.Link, ls.page())
	f.Self, f.Hubs = ls.first("self"), ls.all("hub")
	f.Next = cmp.Or(ls.first("next"), ls.first("prev-archive"))
}

// takeLinkHeaders lets the header overrule the body, as WebSub's discovery asks.
func (f *Feed) takeLinkHeaders(header http.Header, url string) {
	var ls links
	for ref, parameters := range linkheader.Links(header) {
		rel := cmp.Or(parameters["rel"], "none")
		ls = append(ls, link{rel: rel, url: linkTarget(rel, ref, resolve(url, ref))})
	}
	if hubs := ls.all("hub"); hubs != nil {
		f.Hubs = hubs
	}
	f.Self = cmp.Or(ls.first("self"), f.Self)
}
