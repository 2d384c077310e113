package transparency

import (
	"fmt"
	"runtime"
	"syscall"
	"testing"
	"time"

	"freshet/internal/journal"
)

// BenchmarkMonth reports on ten million request lines, 2 GB of journal, to 20,000 hosts. Run it alone, since its
// memory is the peak of the whole process: go test ./transparency -run '^$' -bench Month -benchtime 1x
func BenchmarkMonth(b *testing.B) {
	const requests, hosts = 5_000_000, 20_000
	j := must(journal.Open(b.TempDir()))
	defer j.Close()
	month := monthOf(time.Now(), time.UTC)
	from := month.start(time.UTC)
	step := month.end(time.UTC).Sub(from) / (requests + 1)
	var batch []journal.Event
	for i := range requests {
		sent := journal.Request{At: from.Add(time.Duration(i) * step), Kind: journal.Sent, Address: fmt.Sprintf("198.51.%d.%d", i%hosts/250, i%250),
			URL: fmt.Sprintf("https://blog-%d.example.org/archive/2026/the-title-of-a-post-%d.html", i%hosts, i)}
		done := sent
		done.Kind, done.Status, done.Bytes, done.Took = journal.Done, 200+104*(i%2), 24_000, 183*time.Millisecond
		if batch = append(batch, sent, done); len(batch) == 10_000 {
			if err := j.Write(batch...); err != nil {
				b.Fatal(err)
			}
			batch = batch[:0]
		}
	}
	r := New(Options{Dir: b.TempDir(), Journal: j, Zone: time.UTC})
	before := usage()
	for b.Loop() {
		c := must(r.compute(b.Context(), month, time.UTC, journal.Afresh)).Crawl
		if c.Requests != measured(Count(requests)) || c.Hosts != measured(Count(hosts)) {
			b.Fatalf("%s requests to %s hosts", c.Requests, c.Hosts)
		}
	}
	after := usage()
	peak := float64(after.Maxrss) / 1e6
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	b.ReportMetric(peak, "peak-MB")
	b.ReportMetric(float64(after.Utime.Nano()+after.Stime.Nano()-before.Utime.Nano()-before.Stime.Nano())/1e9/float64(b.N), "CPU-s/op")

	must(r.compute(b.Context(), month, time.UTC, journal.Quick))
	began := time.Now()
	must(r.compute(b.Context(), month, time.UTC, journal.Quick))
	b.ReportMetric(time.Since(began).Seconds(), "s-from-summaries")
}

func usage() (u syscall.Rusage) {
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // it fails only on a wrong argument
	return u
}
