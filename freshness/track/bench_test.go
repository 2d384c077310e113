package track

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"freshet/internal/page"
	"freshet/internal/store"
)

// BenchmarkAnnounce measures all that 10,000 trackers add to a new page before its deliveries leave:
// reading it, matching it, and the commit that queues them. One page is announced at a time.
func BenchmarkAnnounce(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	zipf := rand.NewZipf(random, 1.15, 3, 200_000)
	spell := func(rank uint64) (word string) {
		for rank += 20; rank > 0; rank /= 20 {
			word += []string{"b", "d", "k", "l", "m"}[rank%5] + []string{"a", "i", "o", "u"}[rank/5%4]
		}
		return word
	}
	// People track rare things: a word outside the thousand commonest, alone or with more.
	rare := func() string { return spell(1000 + random.Uint64N(100_000)) }
	common := func() string { return spell(zipf.Uint64()) }
	queries := []func() string{
		rare,
		func() string { return rare() + " " + common() },
		func() string { return `"` + common() + " " + rare() + `"` },
		func() string { return rare() + " OR " + rare() + " -" + common() },
		func() string { return "site:blog.test " + rare() },
	}
	r := newRig(b)
	r.check(r.store.Update(func(tx *store.Tx) error {
		for i := range 10_000 {
			id := fmt.Sprint(i)
			r.check(subscriptions.Put(tx, id, subscription{ID: id, Key: id, Topic: topic{subject: subjectOf(queries[i%len(queries)]())}, Webhook: true}))
		}
		return nil
	}))
	r.check(r.roster.load())

	pages, matches, cpu := 0, 0, time.Duration(0)
	for ; b.Loop(); pages++ {
		b.StopTimer()
		words := make([]string, 1000)
		for i := range words {
			words[i] = common()
		}
		p := page.Page{URL: fmt.Sprint(blog, pages), Content: page.Content{Lang: "en", Title: strings.Join(words[:6], " "), Text: strings.Join(words, " ")}}
		r.publish(p)
		matches += len(r.roster.tracking(p, time.Now()))
		b.StartTimer()
		before := cpuTime(b)
		r.check(r.announce(b.Context()))
		cpu += cpuTime(b) - before
	}
	var latest uint64
	r.check(r.store.View(func(tx *store.Tx) (err error) {
		latest, err = tx.LatestNews()
		return err
	}))
	if latest != uint64(pages) {
		b.Fatalf("only %d of %d pages were news", latest, pages)
	}
	b.ReportMetric(float64(matches)/float64(pages), "matches/page")
	b.ReportMetric(cpu.Seconds()*1000/float64(pages), "cpu-ms/page")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
