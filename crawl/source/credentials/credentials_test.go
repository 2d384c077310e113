package credentials

import (
	"fmt"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	form := &LoginForm{URL: "/login"}
	for text, want := range map[string]Credentials{
		"\ufeffUsername = 'corp\\bot'\r\npassword = ' s3cret '\r\n":            {Username: `corp\bot`, Password: " s3cret "},
		"[headers]\nCookie = 'id=s3cret'":                                      {Headers: map[string]string{"Cookie": "id=s3cret"}},
		"[form]\nurl = '/login'\nusername = 'bot'\npassword = 's3cret'":        {Username: "bot", Password: "s3cret", Form: form},
		"username = 'bot'\npassword = 's3cret'\n[form]\nurl = '/login'":        {Username: "bot", Password: "s3cret", Form: form},
		"[form]\nu = 'bot'\n[form.fields]\nurl = 'x'\n'user[pass]' = 's3cret'": {Form: &LoginForm{Fields: map[string]string{"u": "bot", "url": "x", "user[pass]": "s3cret"}}},
	} {
		got, err := Read(strings.NewReader(text))
		if err != nil || !got.Equal(want) || strings.Contains(fmt.Sprint(got, &got), "s3cret") {
			t.Errorf("%q gives %#v, %v", text, got, err)
		}
	}
}

func TestAnErrorNamesItsCauseAndQuotesNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "no credentials",
		"s3cret":                              "line 1 is not TOML",
		"bot = 's3cret'":                      "only username, password",
		"s3cret = 'bot'":                      "only username, password",
		"username = 'bot'\npassword = s3cret": "line 2 is not TOML",
		"username = 'bot'\npassword = “s3cret”":          "curly quotes",
		"password = \"s3cret\\q\"":                       "single quotes",
		"username = \"corp\\bot\"\npassword = 's3cret'":  "single quotes",
		"username = 'bot'\npassword = 1_000":             "in quotes",
		"password = 's3cret'":                            "give both",
		"password = 's3cret'\n[form]\npassword = 'x'":    "twice",
		"[headers]\n'Bearer s3cret' = 'x'":               "header's name",
		"[headers]\nX-Key = \"s3cret\\r\\nHost: x\"":     "line break",
		"[headers]\ns3cret = 'x'\ns3cret = 'y'":          "each name once",
		"[headers]\nhost = 's3cret'":                     "crawler's own",
		"[form]\nurl = 'http://bot:s3cret@wiki/'\np='x'": "no username or password in it",
		"[form]\nurl = '/login'":                         "nothing to fill",
		"password = 's3cret\xe9'":                        "UTF-8",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}
