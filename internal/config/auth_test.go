package config

import (
	"strings"
	"testing"
)

func TestSignInAndHTTPSThatCannotWorkAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`auth.groups_header = "X-Groups"`:                                        "needs auth.user_header",
		`auth.user_header = "X User"`:                                            "not the name of a header",
		"auth.required = true\nhub.ping = [\"https://hub.example.org/\"]":        "empty hub.ping",
		`auth.oidc = {issuer = "http://login.example.org", client_id = "a"}`:     "https address",
		`auth.oidc = {issuer = "https://login.example.org"}`:                     "client_id is missing",
		`auth.oidc = {issuer = "https://a.org", client_id = "a", session = "0"}`: "session must be",
		`https.cert_file = "a.pem"`:                                              "go together",
		`https.redirect_from = ":80"`:                                            "needs a certificate",
		`https.acme = true`:                                                      "the name in public_url",
		"public_url = \"http://example.org\"\nhttps.acme = true":                 "begin it with https://",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", text, err, want)
		}
	}
}
