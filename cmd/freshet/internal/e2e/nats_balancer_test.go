package e2e

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"freshet/internal/cacerts"
	"freshet/internal/cacerts/catest"
	"freshet/internal/cluster"
	"freshet/internal/cluster/clustertest"
)

func TestTheManualsLoadBalancerKeepsSearchUp(t *testing.T) {
	program, err := exec.LookPath("haproxy")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/haproxy"); err != nil {
			t.Skip("HAProxy is not installed")
		}
	}
	t.Parallel()
	servers, front, own := clustertest.Start(t, 1), clustertest.FreeAddress(t), clustertest.FreeAddress(t)
	in := newInstall(t, `public_url = "https://`+front+`"`, quiet, lenient, servers.Settings(cluster.Daemon))
	in.importHerons(0, 3)
	in.do("build")
	d := in.start("--listen", own)
	first, second := startReplica(t, servers.Settings(cluster.Replica)), startReplica(t, servers.Settings(cluster.Replica))
	first.awaitHealthy()
	second.awaitHealthy()

	authority, dir := catest.New(t), t.TempDir()
	settings := strings.NewReplacer(
		"bind :443", "bind "+front, "/etc/ssl/freshet/site.pem", writeFile(t, filepath.Join(dir, "site.pem"), string(authority.Certificate)+string(authority.Key)),
		"10.0.0.10:8080", own, "10.0.0.11:8081", strings.TrimPrefix(first.url, "http://"), "10.0.0.12:8081", strings.TrimPrefix(second.url, "http://"),
	).Replace(readDoc(t, "examples/haproxy.cfg"))
	balancer := exec.CommandContext(t.Context(), program, "-db", "-f", writeFile(t, filepath.Join(dir, "haproxy.cfg"), settings))
	balancer.Stderr = t.Output()
	if err := balancer.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = balancer.Wait() })
	trust, err := cacerts.Load("the test", writeFile(t, filepath.Join(dir, "root.pem"), string(authority.Root)))
	if err != nil {
		t.Fatal(err)
	}
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}}
	// A busy machine may fail a health check, so each answer is waited for.
	await := func(paths ...string) {
		for _, path := range paths {
			eventually(t, path+" through the balancer", func() bool {
				response, err := client.Get("https://" + front + path)
				return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
			})
		}
	}

	search := []string{"/", "/de/", "/search?q=heron", "/cs/search?q=heron", "/api/v1/search?q=heron", "/api/v1/suggest?q=her", "/widget.js", "/help", "/healthz"}
	await(append(search, "/status", "/de/status", "/fresh", "/bot", "/transparency", "/track?q=heron")...)
	d.kill()
	first.kill()
	await(search...)
	second.kill()
	d = in.start("--listen", own)
	await(search...)

	// Freshet believes the balancer, which must not pass on a visitor's own word for who they are.
	d.stop()
	in.configure(`public_url = "https://`+front+`"`, quiet, `trusted_proxies = ["127.0.0.1"]`, "[auth]", "required = true", `user_header = "X-Forwarded-User"`)
	in.start("--listen", own)
	await("/healthz")
	visitor := d.trusting(authority.Root, "")
	visitor.url = "https://" + front
	if status, _, _ := visitor.send(http.MethodGet, "/status.json", "", "X-Forwarded-User", "boss"); status != http.StatusUnauthorized {
		t.Errorf("a visitor who names a user gets %d", status)
	}
}
