package e2e

import (
	"strings"
	"testing"
)

func TestAChangeOfRightsHoldsAtOnceAndThroughARollback(t *testing.T) {
	t.Parallel()
	in, open, closed := newInstall(t, quiet, lenient), newSite(t), newSite(t)
	open.page("/menu", "Menu", "We serve eels.")
	closed.page("/pay", "Salaries", "We pay in eels.")
	in.do("add", open.url, closed.url, "--own", "--trusted")
	in.do("crawl")
	in.do("build")
	in.do("build")
	d := in.start()
	d.awaitHits("eels", 2)

	mentions(t, in.do("add", closed.url, "--allow", "hr"), "for the group hr")
	d.wantListed("q=eels", "/menu")
	closed.page("/bonus", "Bonus", "More eels.")
	in.do("refresh", closed.url)
	for _, step := range []string{"status", "rollback"} {
		in.do(step)
		d.wantListed("q=eels", "/menu")
		d.wantListed("q=salarys&correct=true", "")
		mentions(t, in.do("search", "eels"), "/pay", "/bonus")
	}
	if strings.Contains(in.do("export"), "/pay") {
		t.Error("a plain export has a limited page")
	}
	mentions(t, in.do("export", "--limited"), "/pay")

	mentions(t, in.do("add", closed.url, "--public"), "for everyone")
	d.awaitHits("eels", 3)
}
