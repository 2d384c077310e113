package e2e

import "testing"

func TestASourceThatIsAddedOrEditedIsSearchableAfterItsFirstRun(t *testing.T) {
	t.Parallel()
	in, old, added := newInstall(t, quiet, lenient), newSite(t), newSite(t)
	in.releaseSite(old)
	d := in.start()
	added.page("/otter", "Otter", "It eats eels.")
	added.page("/heron", "Heron", "It eats eels too.")
	in.do("add", added.url, "--own", "--exclude", "/heron")
	in.do("crawl")
	d.awaitHits("eels", 1)

	in.do("add", added.url, "--own", "--exclude", "/badger")
	in.do("crawl")
	d.awaitHits("eels", 2)
}
