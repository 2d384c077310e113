package e2e

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"freshet/internal/cacerts"
	"freshet/internal/cacerts/catest"
)

// unusedAddress is for a server that must be told its port.
func unusedAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// nginx is Debian's, with a prefix of its own, running one of the manual's examples.
type nginx struct {
	t *testing.T
	// dir is its prefix, and holds fullchain.pem, key.pem and their authority's root.pem.
	dir, origin string
	// command is the program with the flags that keep it inside dir.
	command []string
	client  *http.Client
}

// newNginx makes a certificate and chooses a port. It skips the test where nginx is not installed.
func newNginx(t *testing.T) *nginx {
	program, err := exec.LookPath("nginx")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/nginx"); err != nil {
			t.Skip("nginx is not installed")
		}
	}
	dir, authority := t.TempDir(), catest.New(t)
	writeFile(t, filepath.Join(dir, "fullchain.pem"), string(authority.Certificate))
	writeFile(t, filepath.Join(dir, "key.pem"), string(authority.Key))
	trust, err := cacerts.Load("the test", writeFile(t, filepath.Join(dir, "root.pem"), string(authority.Root)))
	if err != nil {
		t.Fatal(err)
	}
	jar, _ := cookiejar.New(nil)
	client := &http.Client{Jar: jar, Transport: &http.Transport{TLSClientConfig: trust, ForceAttemptHTTP2: true}}
	command := []string{program, "-p", dir, "-e", "error.log", "-c", filepath.Join(dir, "nginx.conf")}
	return &nginx{t, dir, "https://" + unusedAddress(t), command, client}
}

func (n *nginx) address() string { return strings.TrimPrefix(n.origin, "https://") }

// onLoopback changes only the addresses in some server blocks, and the place of their certificate.
func (n *nginx) onLoopback(servers, upstream, certificates string) string {
	return strings.NewReplacer("listen 443", "listen "+n.address(), "listen 80", "listen "+unusedAddress(n.t), "listen [::]", "# listen [::]",
		"127.0.0.1:8080", upstream, "/etc/ssl/freshet", certificates).Replace(servers)
}

// start runs nginx until the test ends. It logs as Debian's own settings do.
func (n *nginx) start(globals, servers string) {
	writeFile(n.t, filepath.Join(n.dir, "nginx.conf"), globals+`daemon off; pid pid; error_log error.log; events {}
		http {
			access_log access.log; client_body_temp_path body; proxy_temp_path proxy;
			fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
			`+servers+"\n}")
	cmd := exec.Command(n.command[0], n.command[1:]...)
	if out, err := exec.Command(cmd.Path, append(cmd.Args[1:], "-t")...).CombinedOutput(); err != nil {
		n.t.Fatalf("%v: %s", err, out)
	}
	if err := cmd.Start(); err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
	n.t.Cleanup(n.client.CloseIdleConnections)
	eventually(n.t, "nginx to start", func() bool {
		pid, _ := os.ReadFile(filepath.Join(n.dir, "pid"))
		return strings.TrimSpace(string(pid)) == fmt.Sprint(cmd.Process.Pid)
	})
}

func (n *nginx) awaitListening() {
	eventually(n.t, "nginx to listen", func() bool {
		conn, err := net.Dial("tcp", n.address())
		return err == nil && conn.Close() == nil
	})
}

func startNginx(t *testing.T, example, around, upstream string) *nginx {
	n := newNginx(t)
	n.start("master_process off;", n.onLoopback(fmt.Sprintf(around, readDoc(t, "examples/"+example)), upstream, n.dir))
	n.awaitListening()
	return n
}

// ask is a GET, or a POST if it has a body.
func (n *nginx) ask(address, body string, headers ...string) (int, string) {
	n.t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequest(method, address, strings.NewReader(body))
	if err != nil {
		n.t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := n.client.Do(request)
	if err != nil {
		n.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func (n *nginx) want(status int, address, body string, headers ...string) string {
	n.t.Helper()
	got, answer := n.ask(address, body, headers...)
	if got != status {
		n.t.Errorf("%.100s: status %d, want %d: %.300s", address, got, status, answer)
	}
	return answer
}

func TestBehindNginx(t *testing.T) {
	t.Parallel()
	t.Run("at the root", func(t *testing.T) { behindNginx(t, "nginx.conf", "%s", "") })
	t.Run("under a path", func(t *testing.T) {
		behindNginx(t, "nginx-path.conf", `server {
			listen 443 ssl; ssl_certificate fullchain.pem; ssl_certificate_key key.pem;
			location ~ \.css$ { return 404; }
			%s
		}`, "/find")
	})
}

var ownLink = regexp.MustCompile(`(?:href|src|action)="(/[^"]*)"`)

func behindNginx(t *testing.T, example, around, path string) {
	upstream := unusedAddress(t)
	n, s := startNginx(t, example, around, upstream), newSite(t)
	public := n.origin + path
	in := newInstall(t, fmt.Sprintf("public_url = %q", public), "[web]", `trusted_proxies = ["127.0.0.1"]`, "rate_limit = 0.01")
	post := s.page("/otters", "Otters", "They hold hands.")
	in.releaseSite(s)
	d := in.launch("run", "--listen", upstream)

	results := n.want(http.StatusOK, public+"/search?q=otters", "")
	mentions(t, results, post)
	for _, link := range ownLink.FindAllStringSubmatch(results, -1) {
		if !strings.Contains(link[1], "?") {
			n.want(http.StatusOK, n.origin+link[1], "")
		}
	}
	n.want(http.StatusOK, public, "")
	mentions(t, n.want(http.StatusOK, public+"/opensearch.xml", ""), public+"/search?q=")
	long := url.QueryEscape(strings.Repeat("水", 2000))
	for _, route := range []string{"/api/v1/search", "/track"} {
		if status, answer := n.ask(public+route+"?q="+long, ""); status != http.StatusOK && status != http.StatusBadRequest || strings.Contains(answer, "nginx") {
			t.Errorf("a long query at %s: %d %.200s", route, status, answer)
		}
	}

	// The proxy's address grants nothing, and the console works as a browser uses it.
	n.want(http.StatusUnauthorized, public+"/admin", "")
	n.want(http.StatusUnauthorized, public+"/metrics", "")
	link := strings.TrimSpace(in.do("admin"))
	n.want(http.StatusOK, link, "link="+url.QueryEscape(link), "Content-Type", "application/x-www-form-urlencoded", "Origin", n.origin)
	var upload bytes.Buffer
	form, added := multipart.NewWriter(&upload), newSite(t)
	file, _ := form.CreateFormFile("file", "list.txt")
	fmt.Fprint(file, added.url+"\n"+strings.Repeat("# "+strings.Repeat("x", 1000)+"\n", 8000))
	_ = form.Close()
	n.want(http.StatusForbidden, public+"/admin/build", "x", "Origin", "https://elsewhere.test")
	n.want(http.StatusOK, public+"/admin/sources/upload", upload.String(), "Content-Type", form.FormDataContentType(), "Origin", n.origin)
	eventually(t, "the uploaded source", func() bool {
		return strings.Contains(n.want(http.StatusOK, public+"/admin/sources", ""), added.url)
	})

	// Freshet's own limit on a body decides, not the proxy's.
	if answer := n.want(http.StatusBadRequest, public+"/indexnow", strings.Repeat(" ", 8<<20+1)); !strings.Contains(answer, "8 MiB") {
		t.Errorf("the proxy refused the body: %s", answer)
	}

	// One visitor's allowance is not another's, whatever the first claims to be.
	visitor := *n
	transport := n.client.Transport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}).DialContext
	visitor.client = &http.Client{Transport: transport}
	refused := 0
	for i := range 30 {
		if status, _ := visitor.ask(public+"/search?q=otters", "", "X-Forwarded-For", fmt.Sprint("192.0.2.", i)); status == http.StatusTooManyRequests {
			refused++
		}
	}
	if n.want(http.StatusOK, public+"/search?q=otters", ""); refused == 0 {
		t.Error("the greedy visitor was never refused")
	}

	d.stop()
	visitor.want(http.StatusBadGateway, public+"/search?q=otters", "")
	for _, name := range []string{"access.log", "error.log"} {
		log, err := os.ReadFile(filepath.Join(n.dir, name))
		if err != nil || bytes.Contains(log, []byte("otters")) || bytes.Contains(log, []byte("127.0.0.2")) {
			t.Errorf("%s: %v %s", name, err, log)
		}
	}
}
