package feed

import (
	"bytes"
	"net/http"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// OfPage returns the Hubs and the Self that an HTML page names for WebSub.
// Only its head counts, since a commenter could plant a link in the body.
func OfPage(body []byte, url string, header http.Header) (f Feed) {
	var ls links
	tokens := html.NewTokenizer(bytes.NewReader(body))
	for inHead := true; inHead && tokens.Next() != html.ErrorToken; {
		switch token := tokens.Token(); token.DataAtom {
		case atom.Link:
			l := link{rel: "none"}
			for _, attribute := range token.Attr {
				switch attribute.Key {
				case "rel":
					l.rel = attribute.Val
				case "href":
					l.url = attribute.Val
				}
			}
			l.url = linkTarget(l.rel, l.url, resolve(url, l.url))
			ls = append(ls, l)
		case atom.Head:
			inHead = token.Type != html.EndTagToken
		case 0, atom.Html, atom.Title, atom.Meta, atom.Base, atom.Script, atom.Style, atom.Noscript:
		default:
			inHead = false
		}
	}
	f.Self, f.Hubs = ls.first("self"), ls.all("hub")
	f.takeLinkHeaders(header, url)
	return f
}
