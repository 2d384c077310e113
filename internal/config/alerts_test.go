package config

import (
	"fmt"
	"strings"
	"testing"
)

const someMail = "[alerts.email]\nfrom = \"f@example.org\"\nto = [\"Ann <a@example.org>\"]\n"

func TestAMailServersPortAndSecurityImplyEachOther(t *testing.T) {
	for lines, want := range map[string]string{
		`server = "mail.example.org"`:                    "mail.example.org 587 starttls",
		`server = " mail.example.org:465 "`:              "mail.example.org 465 tls",
		`server = "[::1]:25"`:                            "::1 25 starttls",
		"server = \"mail\"\nsecurity = \"TLS\"":          "mail 465 tls",
		"server = \"localhost\"\nsecurity = \"none\"":    "localhost 25 none",
		"server = \"mail:465\"\nsecurity = \"STARTTLS\"": "mail 465 starttls",
	} {
		c, err := Parse([]byte(someMail + lines))
		if e := c.Alerts.Email; err != nil || fmt.Sprint(e.Host(), " ", e.Port(), " ", e.Encryption()) != want {
			t.Errorf("%s: %+v, %v; want %s", lines, e, err, want)
		}
	}
}

func TestBadAlertSettingsAreNamedAndNoSecretIsRepeated(t *testing.T) {
	const server = "server = \"mail\"\n"
	for text, want := range map[string]string{
		"[alerts]\nwebhooks = [\"chat.example.org/hunter2\"]":                              "entry 1",
		"[alerts]\nwebhooks = [\"https://a/hunter2, https://b/hunter2\"]":                  "one whole address",
		"[alerts]\nwebhooks = \"https://chat.example.org/hunter2\"":                        "takes a list",
		"[alerts]\nwebhooks = [https://chat.example.org/hunter2]":                          "line 2",
		"[alerts]\nwebhook = \"https://chat.example.org/hunter2\"":                         "did you mean webhooks",
		"[alerts]\nsettle = \"0s\"":                                                        "alerts.settle",
		someMail:                                                                           "alerts.email.server",
		someMail + `server = "smtp://ann:hunter2@mail"`:                                    "host and port alone",
		someMail + `server = "mail:99999"`:                                                 "host and port alone",
		someMail + server + `security = "yes"`:                                             `"starttls"`,
		someMail + server + `password = "hunter2"`:                                         "no setting",
		someMail + server + `username = "ann"`:                                             "set both",
		someMail + server + "username = \"a\"\npassword_file = \"p\"\nsecurity = \"none\"": "in the clear",
		"[alerts.email]\n" + server:                                                        "names nobody",
		"[alerts.email]\n" + server + `to = ["a@example.org, b@example.org"]`:              "quotes of its own",
	} {
		_, err := Parse([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", text, err)
		}
	}
}
