package signin

import (
	"testing"

	"freshet/crawl/source/credentials"
)

func TestFormat1Opens(t *testing.T) {
	k, source := OpenKeyring("testdata/format1"), "https://wiki.test/"
	problem, stopped := k.Account(source).Problem()
	given := credentials.Credentials{Username: "bot", Password: "not a real one", Form: &credentials.LoginForm{URL: "/login"}}
	if !k.Holds(source, given) || !stopped || problem.String() != "it was refused" {
		t.Errorf("it holds them: %v; stopped: %v, by %q", k.Holds(source, given), stopped, problem)
	}
}
