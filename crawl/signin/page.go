package signin

import (
	"bytes"
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/directives"
	"freshet/crawl/fetch"
	"freshet/crawl/internal/decode"
	"freshet/internal/weburl"
)

// No login page has more forms and controls than this.
const maxForms, maxControls = 50, 500

// webPage is what a web page says about signing in.
type webPage struct {
	forms         []form
	offersSignOut bool
	// refresh is where a meta tag redirects to.
	refresh   string
	textBytes int
}

func isHTML(response fetch.Response) bool {
	kind := strings.ToLower(response.Header.Get("Content-Type"))
	return kind == "" || strings.Contains(kind, "html")
}

// mayAskLogin spares most pages a second parse.
func mayAskLogin(response fetch.Response) bool {
	if !isHTML(response) {
		return false
	}
	body := bytes.ToLower(response.Body)
	return bytes.Contains(body, []byte("password")) || bytes.Contains(body, []byte("refresh"))
}

// pageReader reads tokens and builds no tree, so its time and memory are linear in any markup.
type pageReader struct {
	webPage
	url, base string
	// inside is the last start tag, inForm says that the last form is still open, and link is the text of the open link.
	inside atom.Atom
	inForm bool
	link   *strings.Builder
}

func readPage(response fetch.Response) webPage {
	if !isHTML(response) {
		return webPage{}
	}
	r := pageReader{url: response.URL, base: response.URL}
	tokens := html.NewTokenizer(strings.NewReader(decode.Text(response.Body, response.Header.Get("Content-Type"))))
	for tokens.Next() != html.ErrorToken {
		switch token := tokens.Token(); token.Type {
		case html.StartTagToken, html.SelfClosingTagToken:
			r.start(tag(token))
		case html.EndTagToken:
			r.end(token.DataAtom)
		case html.TextToken:
			r.text(token.Data)
		}
	}
	return r.webPage
}

type tag html.Token

func (t tag) lookUp(name string) (string, bool) {
	for _, a := range t.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

func (t tag) get(name string) string {
	value, _ := t.lookUp(name)
	return value
}

func (t tag) has(name string) bool {
	_, has := t.lookUp(name)
	return has
}

func (r *pageReader) start(t tag) {
	switch r.inside = t.DataAtom; t.DataAtom {
	case atom.Base:
		if base, err := resolve(r.url, t.get("href")); err == nil {
			r.base = base
		}
	case atom.Meta:
		if reference, _, ok := directives.Refresh(t.get("content")); ok && strings.EqualFold(t.get("http-equiv"), "refresh") {
			r.refresh, _ = resolve(r.base, reference)
		}
	case atom.A:
		r.link, r.offersSignOut = new(strings.Builder), r.offersSignOut || namesSignOut(t.get("href"))
	case atom.Form:
		r.offersSignOut = r.offersSignOut || namesSignOut(t.get("action"))
		if r.inForm = len(r.forms) < maxForms; r.inForm {
			action := r.url
			if reference := strings.TrimSpace(t.get("action")); reference != "" {
				action, _ = resolve(r.base, reference)
			}
			r.forms = append(r.forms, form{action: action})
		}
	case atom.Input, atom.Button, atom.Select, atom.Option:
		if r.inForm {
			r.forms[len(r.forms)-1].add(t)
		}
	}
}

func (f *form) add(t tag) {
	last := len(f.controls) - 1
	switch {
	case t.DataAtom == atom.Option:
		if last >= 0 && f.controls[last].kind == "select" && (!f.controls[last].checked || t.has("selected")) {
			f.controls[last].value, f.controls[last].checked = t.get("value"), true
		}
	case t.get("name") != "" && !t.has("disabled") && last < maxControls:
		usual := map[atom.Atom]string{atom.Input: "text", atom.Button: "submit", atom.Select: "select"}[t.DataAtom]
		f.controls = append(f.controls, control{
			name: t.get("name"), kind: cmp.Or(strings.ToLower(t.get("type")), usual), value: t.get("value"), checked: t.has("checked"),
		})
	}
}

func (r *pageReader) end(name atom.Atom) {
	r.inside, r.inForm = 0, r.inForm && name != atom.Form
	if name == atom.A && r.link != nil {
		r.offersSignOut, r.link = r.offersSignOut || saysSignOut(r.link.String()), nil
	}
}

func (r *pageReader) text(text string) {
	if r.inside == atom.Script || r.inside == atom.Style {
		return
	}
	r.textBytes += len(strings.TrimSpace(text))
	if r.link != nil {
		r.link.WriteString(text)
	}
}

func resolve(base, reference string) (string, error) {
	b, err := weburl.NewBase(base)
	if err != nil {
		return "", err
	}
	return b.Resolve(reference)
}
