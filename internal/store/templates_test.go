package store

import (
	"fmt"
	"strings"
	"testing"

	"freshet/internal/page"
)

const smallPrint = "\nThe River Trust is a charity, and has looked after the valley since 1952."

func (f *fixture) putFramed(i int, path Path) (outcome Outcome) {
	f.t.Helper()
	prepared, err := Prepare(page.Page{URL: fmt.Sprint(source, i), Source: source, Content: page.Content{Type: page.HTML, Text: ownText(i) + smallPrint}})
	f.must(err)
	f.must(f.Update(func(tx *Tx) error {
		outcome, err = tx.Put(prepared, path)
		return err
	}))
	return outcome
}

func ownText(i int) string { return fmt.Sprintf("We counted %d otters below the weir.", i) }

func TestLearningATemplateCleansEarlierPagesAndChangesNone(t *testing.T) {
	f := newFixture(t)
	f.putFramed(0, Nightly)
	first := f.release()
	if got := f.shown(first)["0"]; got != ownText(0)+smallPrint {
		t.Errorf("a site's only page shows %q", got)
	}
	for i := range 8 {
		f.putFramed(i, Nightly)
	}
	second := f.release()
	if p := second.pages[source+"0"]; p.Text != ownText(0) || p.Revision != first.pages[source+"0"].Revision || f.putFramed(0, Nightly) != Unchanged {
		t.Errorf("the first page is now %+v", p)
	}
	f.putFramed(999, Fast)
	if got := f.shown(second)["999"]; got != ownText(999) {
		t.Errorf("a fresh page shows %q", got)
	}
	f.must(f.View(func(tx *Tx) error {
		l, _, _ := tx.Listing(source + "999")
		p, _, err := tx.Shown(l)
		if p.Text != ownText(999) {
			t.Errorf("trackers see %q", p.Text)
		}
		return err
	}))

	_, err := f.DropSource(source)
	f.must(err)
	f.release()
	if left, err := templates.Load(f.Store, source); err != nil || left.Pages > 0 {
		t.Errorf("a dropped site leaves %+v, %v", left, err)
	}
}

func TestAFreshPageIsJudgedBeforeAnyBuild(t *testing.T) {
	f := newFixture(t)
	for i := range page.MinTemplatePages {
		f.putFramed(i, Nightly)
	}
	f.putFramed(9, Fast)
	if got := f.shown(version{pages: map[string]page.Page{}})["9"]; got != ownText(9) {
		t.Errorf("it shows %q", got)
	}
}

func TestATemplateStaysWhileFewPagesChangeOrItsShareOnlyWavers(t *testing.T) {
	f := newFixture(t)
	// Of 40 pages, the first few have the small print.
	putAll := func(from, to, framed int, edition string) {
		f.must(f.Update(func(tx *Tx) error {
			for i := from; i < to; i++ {
				text := edition + ownText(i)
				if i < framed {
					text += smallPrint
				}
				prepared, err := Prepare(page.Page{URL: fmt.Sprint(source, i), Source: source, Content: page.Content{Type: page.HTML, Text: text}})
				f.must(err)
				_, err = tx.Put(prepared, Nightly)
				f.must(err)
			}
			return nil
		}))
	}
	for _, step := range []struct {
		why              string
		from, to, framed int
		stripped         bool
	}{
		{"half is too few", 0, 40, 20, false},
		{"one changed page is no reason to learn", 20, 21, 21, false},
		{"four are", 21, 24, 22, true},
		{"a known block stays on a smaller share", 17, 40, 17, true},
		{"but not on two fifths", 12, 40, 16, false},
	} {
		putAll(step.from, step.to, step.framed, fmt.Sprint(len(step.why), " "))
		if got := f.shown(f.release())["0"]; strings.Contains(got, smallPrint) == step.stripped {
			t.Errorf("%s: the first page shows %q", step.why, got)
		}
	}
}
