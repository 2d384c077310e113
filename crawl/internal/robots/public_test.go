package robots

import (
	"testing"

	"freshet/internal/testset"
	"freshet/internal/weburl"
)

// rfcSaysOtherwise lists Google's STANDARD cases that RFC 9309 answers the other way.
var rfcSaysOtherwise = map[string]string{
	"correctness/non-ascii-paths/1/1": "2.2.2: the URL is percent-encoded before it is compared",
	"correctness/non-ascii-paths/2/1": "2.2.2: the URL is percent-encoded before it is compared",
	"correctness/non-ascii-paths/3/0": "2.2.2: an escaped unreserved character is unescaped",
	"stress/327748/0/5":               "2.2.2: /robots.txt is always allowed",
	"stress/369883/0/5":               "2.2.2: /robots.txt is always allowed",
	"stress/369883/0/9":               "2.2.2: /robots.txt is always allowed",
	"stress/860237/0/9":               "2.2.2: /robots.txt is always allowed",
}

func TestGoogleSpecification(t *testing.T) {
	type spec struct {
		ID, URL, Type, Note string
		Robots              []byte `json:"robots_b64"`
		Agent               string `json:"user_agent"`
		Allowed             bool
	}
	agree, all := map[string]int{}, map[string]int{}
	for _, c := range testset.Lines[spec](t, "robots", "cases.jsonl") {
		url, _ := weburl.Normalize(c.URL)
		got, rule := Parse(c.Robots, c.Agent).Allowed(url)
		_, excepted := rfcSaysOtherwise[c.ID]
		if all[c.Type]++; got == c.Allowed {
			agree[c.Type]++
		}
		if c.Type == "STANDARD" && (got == c.Allowed) == excepted {
			t.Errorf("%s %s: %s for %s: allowed = %t by %q\n%.300q", c.ID, c.Type, c.URL, c.Agent, got, rule, c.Robots)
		}
	}
	t.Logf("%v of %v agree", agree, all)
}
