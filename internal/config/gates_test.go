package config

import (
	"strings"
	"testing"
)

func TestGateSettings(t *testing.T) {
	c, err := Parse([]byte("[[gates.queries]]\nquery = \"backup\"\nurls = [\"example.org/backup\"]\n[index]\nkeep = 5"))
	if err != nil || len(c.Gates.Queries) != 1 || c.Index.Keep != 5 || c.Gates.MaxLost != 0.10 {
		t.Errorf("%+v %+v: %v", c.Gates, c.Index, err)
	}
	for text, want := range map[string]string{
		"[[gates.queries]]\nquery = \"backup\"":                            "needs a query and the URLs",
		"[[gates.queries]]\nquery = \"a\"\nurls = [\"ftp://example.org\"]": "gates.queries",
		"[index]\nkeep = 1":      "write 2 or more",
		"[gates]\nmax_lost = 10": "between 0 and 1",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
