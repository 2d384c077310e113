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
// reading it, matching it, and the commit that queues them. The fast path brings pages one at a time, and a build many.
func BenchmarkAnnounce(b *testing.B) {
	for _, batch := range []int{1, 50} {
		b.Run(fmt.Sprint("batch=", batch), func(b *testing.B) { benchmarkAnnounce(b, batch) })
	}
}

func benchmarkAnnounce(b *testing.B, batch int) {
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
	r.check(r.subs.load())

	var pages []page.Page
	var cpu time.Duration
	for b.Loop() {
		b.StopTimer()
		for range batch {
			words := make([]string, 1000)
			for i := range words {
				words[i] = common()
			}
			content := page.Content{Lang: "en", Title: strings.Join(words[:6], " "), Text: strings.Join(words, " ")}
			pages = append(pages, page.Page{URL: fmt.Sprint(blog, len(pages)), Content: content})
		}
		r.publish(pages[len(pages)-batch:]...)
		if news := must(r.unannounced()); len(news) != batch {
			b.Fatalf("%d of %d pages are news", len(news), batch)
		}
		b.StartTimer()
		before := cpuTime(b)
		r.check(r.announce(b.Context()))
		cpu += cpuTime(b) - before
	}
	matches := 0
	for _, p := range pages {
		matches += len(r.subs.matching(p, time.Now()))
	}
	b.ReportMetric(float64(matches)/float64(len(pages)), "matches/page")
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(len(pages)), "ms/page")
	b.ReportMetric(cpu.Seconds()*1000/float64(len(pages)), "cpu-ms/page")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
