package release

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"

	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/serve"
	"freshet/serve/servetest"
)

// model is what a search must show, kept without revisions or a log: each version as the set of pages it shows.
type model struct {
	stored, ordered, everShown map[int]bool
	versions                   map[string]map[int]bool
}

func (m *model) showEverywhere(n int, shown bool) {
	for _, pages := range m.versions {
		pages[n] = shown
	}
	m.everShown[n] = m.everShown[n] || shown
}

func (m *model) release(id string) {
	m.versions[id] = map[int]bool{}
	for n := range m.stored {
		if !m.ordered[n] {
			m.versions[id][n], m.everShown[n] = true, true
		}
	}
}

func (m *model) shows(version string) (urls []string) {
	for n, shown := range m.versions[version] {
		if shown {
			urls = append(urls, articleURL(n))
		}
	}
	slices.Sort(urls)
	return urls
}

func TestModelNoPageReturnsOrIsLostOrDoubled(t *testing.T) {
	t.Parallel()
	for seed := range rounds(2, 12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			e := serving(t, 0, 0)
			m := &model{map[int]bool{}, map[int]bool{}, map[int]bool{}, map[string]map[int]bool{}}
			m.release(e.release())
			var story []string
			for edit := range rounds(60, 120) {
				n := random.IntN(10)
				actions := m.actions(e, n, edit)
				action := actions[random.IntN(len(actions))]
				story = append(story, fmt.Sprint(action.name, " ", n))
				action.do()
				if version, got := e.found(); !slices.Equal(got, m.shows(version)) {
					t.Fatalf("after %q\nversion %s shows %v, want %v", story, version, got, m.shows(version))
				}
			}
			e.wantNoLeftovers()
		})
	}
}

type action struct {
	name string
	do   func()
}

func (m *model) actions(e *engine, n, edit int) []action {
	publish := func(path store.Path) func() {
		return func() {
			p := article(n)
			p.Text += fmt.Sprint(" Edit ", edit)
			e.publish(path, p)
			e.must(e.CatchUp(e.t.Context()))
			// A page that visitors have seen comes straight back when its site serves it again.
			if !m.ordered[n] && (path == store.Fast || (!m.stored[n] && m.everShown[n])) {
				m.showEverywhere(n, true)
			}
			m.stored[n] = true
		}
	}
	return []action{
		{"publish", publish(store.Nightly)},
		{"publish", publish(store.Nightly)},
		{"publish fast", publish(store.Fast)},
		{"publish fast", publish(store.Fast)},
		{"gone", func() {
			e.must(e.store.Update(func(tx *store.Tx) error {
				_, err := tx.Remove(articleURL(n), page.Gone)
				return err
			}))
			e.must(e.CatchUp(e.t.Context()))
			delete(m.stored, n)
			m.showEverywhere(n, false)
		}},
		{"remove", func() {
			e.remove(articleURL(n))
			m.ordered[n] = true
			m.showEverywhere(n, false)
		}},
		{"reinstate all", func() {
			_, _, err := e.store.Repeal(func(store.RemovalOrder) bool { return true })
			e.must(err)
			e.must(e.CatchUp(e.t.Context()))
			for n := range m.ordered {
				m.showEverywhere(n, m.stored[n] && m.everShown[n])
			}
			clear(m.ordered)
		}},
		{"build", func() { m.release(e.release()) }},
		{"rollback", func() {
			if e.current().Standby != "" {
				e.rollback()
			}
		}},
		{"restart", e.restart},
		{"kill", func() {
			servetest.Signal(e.t, serve.Role, e.dir+"/", syscall.SIGKILL)
			_, _ = e.found()
		}},
	}
}
