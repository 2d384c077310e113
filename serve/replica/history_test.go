package replica

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"freshet/index"
	"freshet/internal/store"
	"freshet/serve/servetest"
)

// TestAnyHistoryEndsInTheDaemonsAnswers also checks after each step that no page is back whose removal the replica has confirmed.
func TestAnyHistoryEndsInTheDaemonsAnswers(t *testing.T) {
	t.Parallel()
	seeds := 2
	if os.Getenv("FRESHET_LONG") != "" {
		seeds = 30
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { runHistory(t, rand.New(rand.NewPCG(uint64(seed), 1))) })
	}
}

func runHistory(t *testing.T, random *rand.Rand) {
	d := newDaemon(t, 30)
	d.config.Index.Keep = 2
	d.releaser.Configure(d.config)
	r := d.join("r")
	pages, cut := 30, false
	var removed, confirmed []string
	remove := func() {
		n := random.IntN(pages)
		d.remove(n)
		removed = append(removed, articleURL(n))
	}
	put := func(path store.Path) {
		p := article(random.IntN(pages + 1))
		p.Title += fmt.Sprint(" edition", random.Int())
		d.put(path, p, article(pages))
		pages++
	}
	mend := func() {
		r.link.Mend()
		cut = false
	}
	steps := []struct {
		name   string
		weight int
		do     func()
	}{
		{"push", 4, func() { put(store.Fast) }},
		{"crawl", 2, func() { put(store.Nightly) }},
		{"remove", 4, remove},
		{"build", 4, func() { d.release() }},
		{"roll back", 2, func() { _, _ = d.releaser.Rollback(t.Context()) }}, // there may be no standby
		{"change the rights", 1, func() {
			if d.rights.Swap(nil) == nil {
				d.closeOdd()
			}
		}},
		{"pin", 1, func() {
			d.curation.Store(&index.Curation{Pins: map[string][]string{index.PinKey("otter"): {articleURL(random.IntN(pages))}}})
		}},
		{"cut", 2, func() { r.link.Cut(); cut = true }},
		{"mend", 2, mend},
		{"restart the replica", 2, r.restart},
		{"kill its search processes", 1, func() { servetest.Signal(t, "", r.dir+"/", 9) }},
		{"restart the daemon", 1, func() { d.stop(); d.start() }},
		{"remove with no daemon", 1, func() { d.stop(); _ = d.command(remove); d.start() }},
		{"lose the streams", 1, d.loseStreams},
		{"confirm", 3, func() {
			if !cut {
				d.wantConfirmed(d.Confirm)
				confirmed = slices.Clone(removed)
			}
		}},
		{"compare", 1, func() { mend(); r.wantSame() }},
	}
	var deck []int
	for i, step := range steps {
		deck = append(deck, slices.Repeat([]int{i}, step.weight)...)
	}
	for range 30 {
		step := steps[deck[random.IntN(len(deck))]]
		t.Log(step.name)
		step.do()
		found, _ := r.Search(t.Context(), otters)
		for _, url := range urls(found) {
			if slices.Contains(confirmed, url) {
				t.Fatalf("%s is back", url)
			}
		}
	}
	mend()
	r.wantSame()
}
