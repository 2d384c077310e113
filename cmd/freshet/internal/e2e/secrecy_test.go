package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/web"
)

// Every name and text of what is closed has this word in it.
const closedWord = "zqclosed"

// closedShare lies in openShare.
const (
	openShare   = "smb://files/team/"
	closedShare = openShare + closedWord + "/"
)

// company has an open site with a closed folder, a closed site, a closed feed that is relayed, and an open share with a closed folder.
type company struct {
	*install
	d                *daemon
	open, wiki, blog *site
	// closedPages are those that the group hr finds.
	closedPages []string
	// dead is the address of a closed source that does not answer.
	dead          string
	feed          string
	member, other consoleUser
}

func (in *install) keyHolder(d *daemon, name string, groups ...string) consoleUser {
	args := []string{"keys", "add", name}
	for _, group := range groups {
		args = append(args, "--group", group)
	}
	o := d.stranger()
	o.token = strings.TrimSpace(in.do(args...))
	return o
}

func newCompany(t *testing.T) *company {
	c := &company{open: newSite(t), wiki: newSite(t), blog: newSite(t), dead: unusedAddress(t)}
	c.install = newInstall(t, "[search]", `default_collections = ["`+closedWord+`-docs"]`, "[hub]", `allow_networks = ["127.0.0.0/8"]`, quiet)
	c.open.page("/otter", "Otter", "It eats eels.")
	salaries, post := c.wiki.page("/"+closedWord, "Salaries "+closedWord, "The otter earns "+closedWord+"."), c.blog.page("/"+closedWord+"-post", "Post "+closedWord, "An otter "+closedWord+".")
	c.wiki.page("/"+closedWord+"-rules", "House rules", "Wipe your feet, otter.")
	c.wiki.page("/"+closedWord+"-case", "Case "+closedWord, "An otter sues.")
	c.feed = c.blog.serve("/"+closedWord+".xml", "application/atom+xml", atomOf(entryOf(post, "Post "+closedWord, "An otter "+closedWord+".")))
	c.open.page("/board/", "Board "+closedWord, "Minutes.")
	minutes := c.open.page("/board/"+closedWord, "Minutes "+closedWord, "The otter resigns, "+closedWord+".")
	share := t.TempDir()
	if err := os.Mkdir(filepath.Join(share, closedWord), 0o700); err != nil {
		t.Fatal(err)
	}
	writeFile(t, filepath.Join(share, "menu.txt"), "Soup on Mondays.")
	writeFile(t, filepath.Join(share, closedWord, closedWord+".md"), "# Contract "+closedWord+"\n\nThe otter signs, "+closedWord+".")
	c.closedPages = []string{salaries, post, minutes, closedShare + closedWord + ".md"}

	mentions(t, c.exits(0, "add", "--own", c.wiki.url+"/", "--allow", "hr", "--collection", closedWord+"-docs").stderr, "Nobody will find its pages", "freshet keys add")
	mentions(t, c.notices(), "Nobody can find the pages of the limited sources")
	mentions(t, c.try("doctor").stdout, "sign-in")
	c.do("add", "--own", "--trusted", "--relay", c.feed, "--allow", "hr")
	c.do("add", "--own", c.open.url+"/board/", "http://"+c.dead+"/", "--allow", "hr")
	c.do("add", share, "--url", openShare, "--public")
	c.do("add", filepath.Join(share, closedWord), "--url", closedShare, "--allow", "hr")
	c.do("add", "--own", c.open.url+"/")
	c.do("crawl")
	c.do("build")
	// A public copy of a closed page comes later, so feeds would take the closed one for its original.
	c.open.page("/rules", "House rules", "Wipe your feet, otter.")
	c.wiki.page("/"+closedWord+"-news", "News "+closedWord, "A heron is hired.")
	c.do("crawl", "--all")
	c.do("remove", c.wiki.url+"/"+closedWord+"-case", "--reason", "legal", "--note", "Ruling on "+closedWord, "--show-url")
	c.do("build")
	c.d = c.start()
	c.member, c.other = c.keyHolder(c.d, "member", "hr"), c.keyHolder(c.d, "other", "sales")
	return c
}

// everyRoute adds those of the manual's table, which another test holds to the code's, and which has the paths that other packages name.
func everyRoute(t *testing.T) []string {
	routes := publicRoutes(t)
	table, _, _ := strings.Cut(readDoc(t, "api.md"), "\n## ")
	for _, match := range regexp.MustCompile("`(/[^`?]*)").FindAllStringSubmatch(table, -1) {
		routes = append(routes, match[1])
	}
	slices.Sort(routes)
	return slices.Compact(routes)
}

// everything returns the headers and bodies of every route, for requests that do not themselves name anything closed.
func (c *company) everything(o consoleUser) map[string]string {
	month := "/reports/monthly/" + time.Now().UTC().Format("2006-01")
	answers := map[string]string{}
	for _, route := range append(everyRoute(c.t), month, month+".json", month+".csv") {
		for _, query := range []string{"", "?q=otter&counts=true", "?q=otter&collection=*&format=json", "?q=zqclo&prefix=true&correct=true", "?q=zqclosde", "?url=" + c.open.url + "/rules"} {
			_, header, body := o.send(http.MethodGet, route+query, "")
			answers[route+query] = fmt.Sprint(header, body)
		}
	}
	return answers
}

func (c *company) wantNothingClosed(who string, answers map[string]string) {
	c.t.Helper()
	for request, answer := range answers {
		for _, trace := range []string{closedWord, strings.TrimPrefix(c.wiki.url, "http://"), strings.TrimPrefix(c.blog.url, "http://"), "/board", c.dead} {
			if at := strings.Index(strings.ToLower(answer), trace); at >= 0 {
				c.t.Errorf("%s is told %q by %s: …%s…", who, trace, request, answer[max(0, at-150):min(len(answer), at+150)])
			}
		}
	}
}

// wantAlike fails unless a request about something closed is answered as one about something that does not exist.
func (c *company) wantAlike(o consoleUser, method, format, closed, unknown string) {
	c.t.Helper()
	ask := func(address string) string {
		path, body, _ := strings.Cut(fmt.Sprintf(format, url.QueryEscape(address)), " ")
		status, _, answer := o.send(method, path, body)
		answer = regexp.MustCompile(`[A-Z2-7]{26}`).ReplaceAllString(answer, "KEY")
		return fmt.Sprint(status, strings.NewReplacer(address, "URL", url.QueryEscape(address), "URL", strings.ToLower(url.QueryEscape(address)), "URL").Replace(answer))
	}
	if a, b := ask(closed), ask(unknown); a != b {
		c.t.Errorf("%s %s tells %s from %s:\n%.1500s\n%.1500s", method, format, closed, unknown, a, b)
	}
}

func TestWhatAVisitorMayNotSeeDoesNotExistForThem(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	nowhere := "http://" + unusedAddress(t)

	told := c.everything(c.member)
	for _, request := range []string{"/search?q=otter&counts=true", "/api/v1/suggest?q=zqclo&prefix=true&correct=true", "/track", "/track?q=otter&counts=true", "/transparency"} {
		mentions(t, told[request], closedWord, "private, no-store")
	}
	mentions(t, told["/status.json"], c.dead)
	for who, o := range map[string]consoleUser{"a stranger": c.d.stranger(), "another group": c.other} {
		answers := c.everything(o)
		c.wantNothingClosed(who, answers)
		for _, request := range []string{"/track", "/track?q=otter&counts=true", "/api/v1/search?q=otter&counts=true"} {
			mentions(t, answers[request], c.open.url+"/rules")
		}
		for _, closed := range []string{c.closedPages[0], c.closedPages[1], c.feed, c.wiki.url + "/", c.wiki.url + "/" + closedWord + "-case", c.blog.url + "/a.png"} {
			c.wantAlike(o, http.MethodGet, "/api/v1/inspect?url=%s", closed, nowhere+"/page")
			c.wantAlike(o, http.MethodGet, "/relay?feed=%s", closed, nowhere+"/page")
			c.wantAlike(o, http.MethodPost, "/hub hub.mode=publish&hub.url=%s", closed, nowhere+"/page")
			c.wantAlike(o, http.MethodPost, "/hub hub.mode=subscribe&hub.callback="+c.open.url+"/callback&hub.topic=%s", closed, nowhere+"/page")
			c.wantAlike(o, http.MethodGet, "/indexnow?key=0123456789&url=%s", closed, nowhere+"/page")
		}
		c.wantAlike(o, http.MethodGet, "/api/v1/inspect?url=%s", c.closedPages[2], c.open.url+"/never-linked")
		for _, closed := range []string{c.closedPages[3], closedShare + "none.md"} {
			c.wantAlike(o, http.MethodGet, "/api/v1/inspect?url=%s", closed, openShare+"nowhere/page.md")
		}
		c.wantAlike(o, http.MethodPost, "/owners action=begin&site=%s", c.wiki.url, nowhere)
		if _, header, _ := o.send(http.MethodGet, "/api/v1/search?q=otter", "", "Origin", c.wiki.url); header.Get("Access-Control-Allow-Origin") != "" {
			t.Errorf("%s learns from CORS that the closed site is indexed", who)
		}
		// The open site has a front page and two others, and the open share a file.
		if s := decode[web.Status](t, o.get(http.StatusOK, "/status.json")); s.Sources != 2 || s.StoredPages != 4 || s.Pages != 4 {
			t.Errorf("%s is told of %d sources, %d stored pages and %d searchable ones", who, s.Sources, s.StoredPages, s.Pages)
		}
		csv := o.get(http.StatusOK, "/reports/monthly/"+time.Now().UTC().Format("2006-01")+".csv")
		mentions(t, csv, "Requests — All servers,no data", "Legal ground,no data", "Passed every gate,2")
	}

	found := func(flags ...string) []string {
		return decode[answer](t, c.do(append([]string{"search", "--json", closedWord + " otter", "--limit", "4"}, flags...)...)).urls()
	}
	if got := found("--group", "hr"); !slices.Equal(got, slices.Sorted(slices.Values(c.closedPages))) {
		t.Errorf("the group finds %v", got)
	}
	c.wantNothingClosed("a trial", map[string]string{"--stranger": fmt.Sprint(found("--stranger")), "--group": fmt.Sprint(found("--group", "sales"))})

	c.do("drop", c.wiki.url+"/")
	c.do("drop", c.feed)
	c.do("add", openShare, "--exclude", "/team/"+closedWord+"/")
	c.do("drop", closedShare)
	c.do("build")
	c.wantNothingClosed("a stranger, after a drop,", c.everything(c.d.stranger()))
	exported := t.TempDir()
	c.do("report", "--export", exported)
	if _, err := os.Stat(filepath.Join(exported, "transparency.json")); err != nil || len(filesWith(t, exported, closedWord)) > 0 {
		t.Errorf("the exported reports: %v, and closed names in %v", err, filesWith(t, exported, closedWord))
	}

	c.do("keys", "revoke", "member")
	c.member.get(http.StatusUnauthorized, "/api/v1/search?q=otter")
	if files := filesWith(t, c.dir, c.other.token); len(files) > 0 || strings.Contains(c.d.output(), c.other.token) {
		t.Errorf("a key is written down, in %v or the log", files)
	}
}
