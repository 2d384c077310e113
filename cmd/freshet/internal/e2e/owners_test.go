package e2e

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"freshet/internal/i18n"
)

// asOwner posts the form of /owners, with more fields as names and values.
func (d *daemon) asOwner(want int, site, key string, fields ...string) string {
	d.t.Helper()
	form := url.Values{"site": {site}, "key": {key}}
	for pair := range slices.Chunk(fields, 2) {
		form.Set(pair[0], pair[1])
	}
	status, body := exchange(http.MethodPost, d.url+"/owners", form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
	if status != want {
		d.t.Fatalf("/owners with %v: status %d, want %d\n%s", fields, status, want, body)
	}
	return html.UnescapeString(body)
}

var (
	ownerKey   = regexp.MustCompile(`id="owner-key">(\w+)<`)
	ownerToken = regexp.MustCompile(`freshet-verification=(\w+)`)
)

func TestOwnerProvesControlAndSteers(t *testing.T) {
	t.Parallel()
	s, stranger, in := newSite(t), newSite(t), newInstall(t, quiet)
	coot, teal := s.page("/coot", "Coot", "A waterbird."), s.page("/teal", "Teal", "A waterbird.")
	s.page("/sued", "Sued", "A waterbird.")
	in.releaseSite(s)
	in.do("remove", s.url+"/sued", "--reason", "owner", "--note", "Asked for by letter.")
	d := in.start()

	mentions(t, d.asOwner(400, stranger.url, "", "action", "begin"), "neither crawls nor lists")
	invitation := d.asOwner(200, s.url+"/coot", "", "action", "begin")
	key, token := ownerKey.FindStringSubmatch(invitation)[1], ownerToken.FindStringSubmatch(invitation)[1]
	mentions(t, d.asOwner(403, s.url, key, "action", "opt-out-site"), "404 Not Found")
	s.serve("/freshet-verification.txt", "text/plain", "\ufefffreshet-verification="+token+"\r\n")
	mentions(t, d.asOwner(200, s.url, " "+strings.ToLower(key)+"\n"), "verified", "by its file")
	d.asOwner(400, s.url, token+"0", "action", "opt-out-site") // what is public opens nothing
	d.asOwner(403, s.url, strings.Repeat("A", 26), "action", "opt-out-site")
	d.asOwner(400, s.url, key, "action", "opt-out-page", "page", stranger.url+"/page")

	s.page("/new", "New", "A snipe.")
	d.asOwner(200, s.url, key, "action", "recrawl-page", "page", "/new")
	d.awaitHits("snipe", 1)
	s.page("/teal", "Teal", "A waterbird that dabbles.")
	d.asOwner(200, s.url, key, "action", "recrawl-site")
	in.do("crawl")
	d.awaitHits("dabbles", 1) // with no build
	mentions(t, d.asOwner(200, s.url, key, "action", "requests"), "/freshet-verification.txt", "/new", "404")

	d.asOwner(200, s.url, key, "action", "opt-out-page", "page", coot)
	in.wantHits("waterbird", teal)
	d.asOwner(200, s.url, key, "action", "opt-out-page", "page", "/sued")
	mentions(t, d.asOwner(400, s.url, key, "action", "opt-in-page", "page", "/sued"), "theirs to undo")
	d.asOwner(200, s.url, key, "action", "opt-out-site", "confirmed", "true")
	in.wantHits("waterbird")

	d.stop()
	before := len(s.seen())
	in.do("crawl", "--all")
	d = in.start()
	if wantStatus(t, "IndexNow for an opted-out page", d.ping(teal, indexNowKey), http.StatusUnprocessableEntity); len(s.seen()) > before {
		t.Errorf("the site was visited after its opt-out: %v", s.seen()[before].URL)
	}
	d.asOwner(200, s.url, key, "action", "opt-in-site")
	in.wantHits("waterbird", teal)
	d.asOwner(200, s.url, key, "action", "opt-in-page", "page", "/coot")
	in.wantHits("waterbird", coot, teal)

	d.asOwner(400, s.url, key, "action", "slow-down", "seconds", "NaN")
	mentions(t, d.asOwner(200, s.url, key, "action", "slow-down", "seconds", "30"), "at least 30 s")
	if files := filesWith(t, in.dir, key); len(files)+len(stranger.seen()) > 0 {
		t.Errorf("the key is in %v, and a site that is not crawled had %d requests", files, len(stranger.seen()))
	}
}

func TestOperatorVerifiesASite(t *testing.T) {
	t.Parallel()
	s, in := newSite(t), newInstall(t, quiet)
	in.do("add", "--own", s.url)
	r := in.exits(1, "verify", s.url)
	mentions(t, r.stderr, "not proved", "404 Not Found")
	s.serve("/", "text/html", `<head><meta name="freshet-verification" content="`+ownerToken.FindStringSubmatch(r.stdout)[1]+`"></head><p>Hello.`)
	mentions(t, in.do("verify", s.url), "meta tag", "--own")
	s.page("/", "Front", "The tag has gone.")
	in.exits(1, "verify", s.url)
	mentions(t, strings.Join(i18n.Strings(in.status().Notices), "\n"), "has gone")
}
