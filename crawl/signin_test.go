package crawl

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"freshet/crawl/check"
	"freshet/crawl/source"
	"freshet/crawl/source/credentials"
	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/store"
)

const password = "correct horse"

// closedSite is a site on a private network whose pages need a login. It counts the wrong passwords.
type closedSite struct {
	*site
	// shutOut answers a request without a session.
	shutOut http.HandlerFunc

	mu                   sync.Mutex
	password             string
	session              string
	logins, wrong, count int
	// endsAfter ends each session after so many pages.
	endsAfter int
}

func (r *rig) closedSite(shutOut http.HandlerFunc) *closedSite {
	r.opts.Config = must(config.Load(r.t.TempDir())) // the credentials need a data folder
	r.opts.Config.Bot.Contact = "ops@search.test"
	r.restart()
	c := &closedSite{site: r.siteAt("wiki.test", "10.0.0.5"), shutOut: shutOut, password: password}
	c.handle("/enter", c.login)
	return c
}

func showForm(w http.ResponseWriter, _ *http.Request) {
	http.SetCookie(w, &http.Cookie{Name: "csrf", Value: "t0ken", Path: "/"})
	fmt.Fprint(w, `<!doctype html><title>Welcome</title><form action=/search><input name=q></form><p>`+prose("welcome")+
		`<form method=post action=/enter><input type=hidden name=csrf value=t0ken><input name=u><input type=password name=p><button name=go value=1>Go</button></form>`)
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

var waysToShutOut = map[string]http.HandlerFunc{
	"401": status(401), "403": status(403), "the form with 200": showForm,
	"a redirect": func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/enter?back="+r.URL.Path, http.StatusFound)
	},
	"a refresh": func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><meta http-equiv=refresh content="0; url=/login">`)
	},
}

func (c *closedSite) login(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch cookie, _ := r.Cookie("csrf"); {
	case r.Method != http.MethodPost:
		showForm(w, r)
	case cookie == nil || r.PostFormValue("csrf") != cookie.Value || r.PostFormValue("go") != "1":
		w.WriteHeader(http.StatusBadRequest)
	case r.PostFormValue("u") != "bot" || r.PostFormValue("p") != c.password:
		c.wrong++
		fmt.Fprint(w, "<!doctype html><p>That did not work.")
	default:
		c.logins++
		c.session, c.count = fmt.Sprint("s3ssion", c.logins), 0
		http.SetCookie(w, &http.Cookie{Name: "id", Value: c.session, Path: "/"})
		w.Header().Set("Location", "/thanks")
		w.WriteHeader(http.StatusSeeOther)
	}
}

func (c *closedSite) admits(r *http.Request) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, given, basic := r.BasicAuth(); basic {
		if given != c.password {
			c.wrong++
		}
		return given == c.password
	}
	cookie, _ := r.Cookie("id")
	if cookie == nil || cookie.Value != c.session {
		return false
	}
	c.count++
	return c.endsAfter == 0 || c.count <= c.endsAfter
}

// close puts pages that the site serves behind the login.
func (c *closedSite) close(urls ...string) []string {
	for _, url := range urls {
		path := strings.TrimPrefix(url, c.url)
		open := c.handlers[path]
		c.handle(path, func(w http.ResponseWriter, r *http.Request) {
			if c.admits(r) {
				open(w, r)
			} else {
				c.shutOut(w, r)
			}
		})
	}
	return urls
}

func (c *closedSite) change(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

func (c *closedSite) wantTries(t *testing.T, wrong int) {
	t.Helper()
	c.change(func() {
		if c.wrong != wrong {
			t.Errorf("a wrong password was tried %d times, want %d", c.wrong, wrong)
		}
	})
}

func byBasic(password string) *credentials.Credentials {
	return &credentials.Credentials{Username: "bot", Password: password}
}

func byForm(password string) *credentials.Credentials {
	return &credentials.Credentials{Username: "bot", Password: password, Form: &credentials.LoginForm{URL: "/enter"}}
}

func (r *rig) signIn(url string, c *credentials.Credentials) {
	r.addWith(source.Config{URL: url, Own: true, Edit: source.Edit{Credentials: c}})
}

func (r *rig) runLater() Summary {
	r.t.Helper()
	time.Sleep(2 * time.Hour)
	return r.runAll()
}

func (r *rig) text(url string) (text string) {
	r.view(func(tx *store.Tx) error {
		p, _, err := tx.Page(url)
		text = p.Text
		return err
	})
	return text
}

func (r *rig) wantClean(urls []string) {
	r.t.Helper()
	r.wantStored(urls...)
	for _, url := range urls {
		if l := r.listing(url); l.Quarantined() || l.Absent() || r.text(url) != prose(url) {
			r.t.Errorf("%s is not stored as it was served: %+v, %q", url, l, r.text(url))
		}
	}
}

func TestItSignsInAgainWhenTheSessionEnds(t *testing.T) {
	for name, shutOut := range waysToShutOut {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				c := r.closedSite(shutOut)
				c.endsAfter = 3
				urls := c.close(c.pages(10)...)
				r.signIn(urls[0], byForm(password))
				for range 2 {
					if problems := r.runLater().Problems; len(problems) > 0 {
						t.Errorf("problems %q", problems)
					}
					r.wantClean(urls)
				}
				r.wantCount(c.url+"/robots.txt", 2)
			})
		})
	}
}

func TestItSignsInAgainWhenTheSiteJustShowsLess(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c := r.closedSite(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, document("", prose("for strangers"))) })
		inner := c.page("/inner")
		urls := c.close(c.page("/", inner, "/logout"), inner)
		r.signIn(urls[0], byForm(password))
		r.run()
		c.change(func() { c.session = "" })
		r.runLater()
		r.wantClean(urls)
	})
}

func TestAWrongPasswordIsTriedOnce(t *testing.T) {
	type way struct {
		credentials func(string) *credentials.Credentials
		shutOut     http.HandlerFunc
	}
	ways := map[string]way{"basic": {byBasic, status(401)}}
	for name, shutOut := range waysToShutOut {
		ways["a form and "+name] = way{byForm, shutOut}
	}
	for name, way := range ways {
		for _, frontIsOpen := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " front page open ", frontIsOpen), func(t *testing.T) {
				simulate(t, func(t *testing.T, r *rig) {
					c := r.closedSite(way.shutOut)
					urls := c.pages(40)
					if c.close(urls[1:]...); !frontIsOpen {
						c.close(urls[0])
					}
					keepTrying := func(wrong int) {
						t.Helper()
						for range 2 {
							r.runLater()
							r.restart()
						}
						c.wantTries(t, wrong)
					}
					r.signIn(urls[0], way.credentials("wrong"))
					keepTrying(1)
					wantProblem(t, r.runLater().Problems, "refuses the credentials", "--credentials")

					r.signIn(urls[0], way.credentials(password))
					r.runLater()
					r.wantClean(urls)

					c.change(func() { c.password, c.session, c.wrong = "changed overnight", "", 0 })
					keepTrying(1)
					r.wantClean(urls)
					if len(r.crawler.Status.SignedOut()) != 1 {
						t.Error("the refusal is not reported")
					}
				})
			})
		}
	}
}

func TestSourcesWithOneAccountShareItsOneTry(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c := r.closedSite(status(401))
		for _, url := range c.close(c.page("/a/"), c.page("/b/"), c.page("/c/")) {
			r.signIn(url, byBasic("wrong"))
		}
		r.run()
		c.wantTries(t, 1)

		again := source.Config{URL: c.url + "/a/", Edit: source.Edit{Credentials: byBasic("wrong"), AtEachStart: true}}
		r.addWith(again)
		r.runLater()
		c.wantTries(t, 1)
	})
}

func TestALoginWithoutAnAnswerIsNotRepeated(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c := r.closedSite(status(403))
		answers := []int{503, 500, 500}
		c.handle("/enter", func(w http.ResponseWriter, req *http.Request) {
			if req.Method == http.MethodPost {
				w.WriteHeader(answers[0])
				answers = answers[1:]
			}
			showForm(w, req)
		})
		r.signIn(c.close(c.page("/"))[0], byForm(password))
		for range 3 {
			r.runLater()
			r.restart()
		}
		if wantProblem(t, r.runLater().Problems, "no clear answer"); len(answers) != 1 {
			t.Errorf("the form was sent %d times, want once more than the server was unavailable", 3-len(answers))
		}
	})
}

func TestOneForbiddenPageIsNotAWrongPassword(t *testing.T) {
	for name, given := range map[string]*credentials.Credentials{"basic": byBasic(password), "form": byForm(password)} {
		for way, shutOut := range waysToShutOut {
			t.Run(name+" "+way, func(t *testing.T) {
				simulate(t, func(t *testing.T, r *rig) {
					c := r.closedSite(shutOut)
					urls := c.close(c.pages(5)...)
					r.signIn(urls[0], given)
					r.run()
					c.handle("/p0", shutOut)
					for range 3 {
						wantNoProblems(t, r.runLater())
					}
					if way == "401" || way == "403" { // but a login page removes nothing
						urls = slices.Delete(urls, 1, 2)
					}
					if r.wantClean(urls); c.logins > 1 {
						t.Errorf("%d logins, want one", c.logins)
					}
				})
			})
		}
	}
}

func wantNoProblems(t *testing.T, s Summary) {
	t.Helper()
	if len(s.Problems) > 0 {
		t.Errorf("problems %q", s.Problems)
	}
}

func TestAnExpiredCookieKeepsThePages(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c := r.closedSite(waysToShutOut["a redirect"])
		c.session = "pasted"
		urls := c.close(c.pages(3)...)
		r.signIn(urls[0], &credentials.Credentials{Headers: map[string]string{"cookie": "theme=dark; id=pasted"}})
		r.run()
		c.change(func() { c.session = "" })
		for range 5 {
			time.Sleep(24 * time.Hour)
			wantProblem(t, r.runAll().Problems, "have expired")
		}
		r.wantClean(urls)
	})
}

func TestCredentialsGoOnlyWithTheirSourcesRequestsToItsOrigin(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c := r.closedSite(status(403))
		otherPort, subdomain := r.siteAt("wiki.test:81", "10.0.0.5"), r.site("cdn.wiki.test")
		otherPort.feed("/feed", "", subdomain.post("/post"), otherPort.post("/post"))
		feed := c.answer("/closed/feed.xml", http.StatusFound, "Location", otherPort.url+"/feed")
		c.page("/open/", c.page("/open/a"), "/open/b")
		c.close(c.page("/open/b"), c.page("/closed/", c.page("/open/unlisted")))
		given := byForm(password)
		given.Headers = map[string]string{"X-Token": "s3cret"}
		r.signIn(c.url+"/closed/", given)
		r.signIn(feed, given)
		r.addWith(source.Config{URL: c.url + "/open/", Own: true}, source.Config{URL: otherPort.page("/"), Own: true})
		r.run()
		r.runLater()

		r.wantStored(c.url+"/closed/", c.url+"/open/", c.url+"/open/a", otherPort.url+"/", otherPort.url+"/post", subdomain.url+"/post")
		for _, h := range r.seen("") {
			path, _ := strings.CutPrefix(h.url, c.url+"/")
			entitled := strings.HasPrefix(path, "closed/") || path == "enter" || path == "thanks"
			if !entitled && h.header.Get("X-Token")+h.header.Get("Cookie") != "" {
				t.Errorf("%s was sent %v", h.url, h.header)
			}
		}
		files := os.DirFS(r.opts.Journal.Dir() + "/..")
		must(0, fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
			data, _ := fs.ReadFile(files, name) // a folder has none
			for _, secret := range []string{"horse", "s3cret", "s3ssion"} {
				if strings.Contains(string(data), secret) {
					t.Errorf("%s holds %q", name, secret)
				}
			}
			return err
		}))
		if !slices.ContainsFunc(journaled[journal.Request](r), func(l journal.Request) bool { return l.Post && l.SignedIn }) {
			t.Error("the login is not in the journal")
		}
	})
}

func TestAFormThatLeadsElsewhereIsNotSent(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c, other := r.closedSite(status(403)), r.site("sso.test")
		c.serve("/enter", "text/html", `<form method=post action="`+other.url+`/"><input name=u><input type=password name=p></form>`)
		r.signIn(c.close(c.page("/"))[0], byForm(password))
		if wantProblem(t, r.run().Problems, "the login is at "+other.url); len(r.seen(other.url)) > 0 {
			t.Error("the other site was asked")
		}
	})
}

func TestCredentialsAreNeverSentInClearToAPublicAddress(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c := r.closedSite(status(401))
		public := source.Config{URL: r.site("public.test").page("/"), Edit: source.Edit{Credentials: byBasic(password)}}
		if _, err := r.crawler.Sources.Add(t.Context(), []source.Config{public}); err == nil || !strings.Contains(err.Error(), "unencrypted") {
			t.Errorf("adding a public site over http gave %v", err)
		}

		r.signIn(c.page("/"), byBasic(password))
		r.siteAt("wiki.test", "11.1.1.1").page("/") // its name now leads elsewhere
		wantProblem(t, r.run().Problems, "unencrypted")
		r.wantCount(c.url+"/", 0)
	})
}

func TestNoLinkThatSignsOutIsFollowed(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c := r.closedSite(status(403))
		exits := []string{"/logout", "/?do=logout&sectok=1", "/wiki/Special:UserLogout", "/users/sign_out", "/x7", "/listed/log-off.php", "/auth/signout"}
		article := c.page("/how-to-log-out")
		c.robots("Sitemap: " + c.serve("/map.xml", "text/xml", "<urlset><url><loc>"+c.url+exits[5]+"</loc></url></urlset>"))
		links := slices.Concat(exits[:5], []string{article, c.answer("/bye", http.StatusFound, "Location", exits[6])})
		c.serve("/", "text/html", strings.Replace(document("", prose(c.url+"/"), links...), `"/x7">more`, `"/x7">Abmelden (Bot)`, 1))
		r.signIn(c.close(c.url+"/", article)[0], byForm(password))
		r.run()
		r.wantStored(c.url+"/", article)
		for _, exit := range exits {
			r.wantCount(c.url+exit, 0)
		}
	})
}

func TestPagesThatWereReadSignedInStayClosed(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c := r.closedSite(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `<!doctype html><title>Log in</title><p>Please log in to continue.<form><input name=u><input type=password name=p></form>`)
		})
		feed := c.feed("/feed", `<atom:link rel="hub" href="http://hub.test/"/><atom:link rel="self" href="http://wiki.test/feed"/>`)
		inner := c.page("/team/")
		c.close(c.pageWith("/", `<link rel=alternate type="application/rss+xml" href="/feed">`, inner), inner, feed)
		r.signIn(c.url+"/", byBasic(password))
		r.run()
		if topics := must(r.crawler.Feeds.Topics()); len(topics) > 0 || r.count(feed) == 0 {
			t.Errorf("hubs are told of %v", topics)
		}

		r.addWith(source.Config{URL: c.url + "/", Own: true, Edit: source.Edit{NoCredentials: true, Reset: true}})
		if s, _ := r.db().Sources.Get(c.url + "/"); s.SignIn != "" || !s.Audience().Limited() {
			t.Errorf("without its credentials it signs in by %q, and is for %s", s.SignIn, s.Audience())
		}
		r.addWith(source.Config{URL: inner, Own: true})
		r.run()
		if l := r.listing(inner); l.Source == inner && (l.Released > 0 || r.text(inner) == prose(inner)) {
			t.Errorf("a public source has got the closed copy: %+v", l)
		}
	})
}

func TestASourceThatSignsInReadsWhatTheSiteAroundItWasRefused(t *testing.T) {
	for way, shutOut := range waysToShutOut {
		t.Run(way, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				c := r.closedSite(shutOut)
				pay := c.page("/team/pay")
				team := c.close(c.page("/team/", pay), pay)[0]
				r.addWith(source.Config{URL: c.page("/", team, pay), Own: true})
				r.run()
				r.signIn(team, byForm(password))
				r.run()
				if r.text(pay) != prose(pay) {
					t.Errorf("it is stored as %q", r.text(pay))
				}
			})
		})
	}
}

func TestCredentialsMendASourceThatLedToItsLoginPage(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c := r.closedSite(waysToShutOut["a redirect"])
		urls := c.close(c.pages(3)...)
		r.addWith(source.Config{URL: urls[0], Own: true})
		r.run()
		r.signIn(urls[0], &credentials.Credentials{Form: &credentials.LoginForm{Fields: map[string]string{"u": "bot", "p": password}}})
		wantNoProblems(t, r.runLater())
		for _, url := range urls {
			if r.text(url) != prose(url) {
				t.Errorf("%s is stored as %q", url, r.text(url))
			}
		}
		if result := must(r.crawler.Client.Check(t.Context(), check.Request{Target: urls[1]})); result.Page.Text != prose(urls[1]) {
			t.Errorf("check reads %q", result.Page.Text)
		}
	})
}
