package crawl

import (
	"testing"

	"freshet/crawl/source"
)

func TestACanonicalLinkDoesNotLeadIntoAnotherCollection(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		s := r.site("a.test")
		latest := s.page("/2/install")
		old := s.pageWith("/1/install", `<link rel=canonical href="`+latest+`">`)
		v1, v2 := s.page("/1/", old), s.page("/2/", latest)
		r.add(v1, v2)
		r.run()
		r.wantStored(v1, v2, latest)

		r.addWith(source.Config{URL: v1, Collection: "v1"}, source.Config{URL: v2, Collection: "v2"})
		r.run()
		r.wantStored(v1, old, v2, latest)
	})
}
