package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestThroughTinyproxy(t *testing.T) {
	t.Parallel()
	program, err := exec.LookPath("tinyproxy")
	if err != nil {
		t.Skip("it needs the Debian package tinyproxy-bin")
	}
	address, dir := unusedAddress(t), t.TempDir()
	_, port, _ := net.SplitHostPort(address)
	startServer(t, address, program, "-d", "-c", writeFile(t, dir+"/tinyproxy.conf",
		fmt.Sprintf("Listen 127.0.0.1\nPort %s\nTimeout 30\nBasicAuth bot %s\nLogLevel Connect\nLogFile \"%s/log\"\n", port, sitePassword, dir)))
	tunnels := func(to *site) int {
		log, _ := os.ReadFile(dir + "/log")
		return strings.Count(string(log), "CONNECT "+strings.TrimPrefix(to.url, "http://"))
	}

	s, hook, unnamed := newSite(t), newSite(t), newSite(t)
	s.page("/otters", "Otters", "They hold hands.")
	away := s.handle("/away", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, unnamed.url+"/", http.StatusFound) })
	in, byName := newInstall(t), strings.Replace(s.url, "127.0.0.1", "wiki.localhost", 1)
	configure := func(password, more string) {
		in.configure("[crawl]", `proxy = "`+address+`"`, `proxy_username = "bot"`, `proxy_password_file = "`+writeFile(t, dir+"/password", password)+`"`, more,
			"[alerts]", `webhooks = ["`+hook.serve("/hook", "text/plain", "ok")+`"]`)
	}
	configure(sitePassword, "")
	in.do("add", "--own", byName+"/")
	mentions(t, in.do("crawl"), "2 pages added")
	in.do("alerts", "test")
	mentions(t, in.exits(1, "check", strings.Replace(away, s.url, byName, 1)).stderr, "private address")
	if tunnels(s) == 0 || tunnels(hook) != 1 || tunnels(unnamed)+len(unnamed.seen()) > 0 {
		t.Errorf("tunnels: %d to the site, %d to the webhook, %d past the guard", tunnels(s), tunnels(hook), tunnels(unnamed))
	}
	for _, r := range append(s.seen(), hook.seen()...) {
		if r.Header.Get("Proxy-Authorization") != "" || (r.Method == http.MethodGet && !strings.HasPrefix(r.Host, "wiki.localhost")) {
			t.Errorf("%s%s was sent %v", r.Host, r.URL, r.Header)
		}
	}

	configure("not-"+sitePassword, "")
	refused := in.exits(1, "check", byName+"/otters").stderr
	mentions(t, refused, "crawl.proxy_password_file")
	configure("not-"+sitePassword, `proxy_bypass = ["private"]`)
	in.do("alerts", "test")

	in.configure("[crawl]", `proxy = "http://bot:`+sitePassword+`@`+address+`"`)
	inSettings := in.exits(1, "crawl").stderr
	mentions(t, inSettings, "proxy_password_file")
	in.configure()
	wantNoSecret(t, sitePassword, in, refused, inSettings)
}
