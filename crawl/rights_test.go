package crawl

import (
	"strings"
	"testing"

	"freshet/crawl/source"
	"freshet/internal/rights"
)

// wantOpen checks which of the stored pages a stranger may see.
func (r *rig) wantOpen(urls ...string) {
	r.t.Helper()
	var open []string
	for _, url := range r.stored() {
		if !r.crawler.Sources.Rights().For(rights.Visitor{}).Has(url, r.listing(url).Source) {
			open = append(open, url)
		}
	}
	if got, want := strings.Join(open, " "), strings.Join(urls, " "); got != want {
		r.t.Errorf("a stranger may see %q, want %q", got, want)
	}
}

func TestALimitedSiteClosesItsFolderBeforeItIsCrawled(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		pay := s.page("/hr/pay")
		hr := s.page("/hr/", pay)
		home := s.page("/", hr)
		r.add(home)
		r.run()
		r.addWith(source.Config{URL: hr, Allow: []string{"hr"}})
		r.wantOpen(home)
		r.run()
		r.restart()
		r.wantOpen(home)

		if _, err := r.crawler.Sources.Drop(hr); err == nil || !strings.Contains(err.Error(), "show them to everyone") {
			t.Errorf("a drop that would open the pages: %v", err)
		}
		r.addWith(source.Config{URL: hr, Public: true})
		r.wantOpen(home, hr, pay)
		r.addWith(source.Config{URL: hr, Allow: []string{rights.AnyGroup}})
		r.wantOpen(home)
	})
}

func TestADroppedSourceStaysLimitedForTheVersionsThatHoldIt(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		home := r.site("a.test").page("/")
		r.addWith(source.Config{URL: home, Allow: []string{"hr"}})
		r.run()
		must(r.crawler.Sources.Drop(home))
		for range 2 {
			if !r.crawler.Sources.Rights().For(rights.Visitor{}).Has(home, home) {
				t.Error("its page is open to strangers")
			}
			r.restart()
		}
		r.add(home)
		r.run()
		r.wantOpen(home)
	})
}

func TestALimitedSourcesCopyIsNotHandedToAnOpenOne(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		s := r.site("a.test")
		menu, draft := s.page("/open/menu"), s.page("/open/draft")
		open := s.page("/open/")
		r.addWith(source.Config{URL: s.page("/", menu, draft), Allow: []string{"staff"}})
		r.run()
		s.answer("/open/draft", 500)
		r.add(open)
		r.run()
		r.wantOpen(open, menu)
	})
}

func TestAnOpenPageDoesNotGiveWayToALimitedOne(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		s := r.site("a.test")
		original := s.page("/hr/jobs")
		advert := s.pageWith("/open/jobs", `<link rel=canonical href="`+original+`">`)
		open := s.page("/open/", advert)
		r.addWith(source.Config{URL: s.page("/hr/", original), Allow: []string{"hr"}}, source.Config{URL: open})
		r.run()
		r.wantOpen(open, advert)
	})
}
