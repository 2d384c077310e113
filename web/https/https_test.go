package https

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/cacerts/catest"
	"freshet/internal/config"
)

func TestOnlyAnOverdueRenewalIsAProblem(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Now()
	for _, c := range []struct {
		life, left time.Duration
		want       string
	}{{90 * day, 20 * day, ""}, {90 * day, 10 * day, "expires on"}, {day, 8 * time.Hour, ""}, {day, time.Hour, "expires on"}, {90 * day, -day, "expired on"}} {
		leaf := &x509.Certificate{NotBefore: now.Add(c.left - c.life), NotAfter: now.Add(c.left)}
		if got := describe(&tls.Certificate{Leaf: leaf}, nil, now); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("with %v of %v left: %q", c.left, c.life, got)
		}
	}
}

func TestVisitorsCannotMakeUsAskARefusingAuthorityAgain(t *testing.T) {
	var asked atomic.Int32
	own, dir, c := catest.New(t), t.TempDir(), config.Default()
	server := own.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		w.WriteHeader(http.StatusForbidden)
	}))
	c.PublicURL, c.HTTPS = "https://search.freshet.test", config.HTTPS{ACME: true, ACMEURL: server.URL, ACMECAFile: dir + "/ca.pem"}
	if err := atomicfile.WriteBytes(c.HTTPS.ACMECAFile, own.Root); err != nil {
		t.Fatal(err)
	}
	certificates, err := New(c, dir)
	if err != nil {
		t.Fatal(err)
	}
	certificates.check()
	for _, name := range []string{"search.freshet.test", "other.freshet.test"} {
		if _, err := certificates.TLS().GetCertificate(&tls.ClientHelloInfo{ServerName: name}); err == nil {
			t.Errorf("%s has a certificate", name)
		}
	}
	if problem := certificates.Problem(); asked.Load() != 1 || !strings.Contains(problem, "403") {
		t.Errorf("it was asked %d times, and the problem is %q", asked.Load(), problem)
	}
}
