package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"freshet/cmd/freshet-bench/internal/peer"
	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/table"
	"freshet/cmd/freshet-bench/internal/workload"
	"freshet/internal/disk"
	"freshet/internal/timeutil"
)

const (
	minGenerated = 1000
	// checkedPages is how many of the written pages, and of the removed ones, are searched for each time.
	checkedPages = 200
)

// largeRun takes one installation, with no settings of its own, through the row million.
type largeRun struct {
	freshet
	daemon   *process.Server // nil while none runs
	visitors traffic
	change   workload.Change

	lines []table.Line
	// peak is the most that the processes have held together during the current step, and peaks that of each earlier one.
	peak          atomic.Int64
	peaks         []float64
	failed, wrong int
	checks        int
}

func (b *bench) million(ctx context.Context) ([]table.Line, error) {
	corpus, err := b.pages(ctx)
	if err != nil {
		return nil, err
	}
	web, err := workload.NewWeb(corpus, b.generated)
	if err != nil {
		return nil, err
	}
	sample := slices.Collect(web.Every(changedOneIn))
	queries, err := drawQueries(sample, min(6*1000, 6*len(sample)))
	if err != nil {
		return nil, err
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(queries), func(i, j int) { queries[i], queries[j] = queries[j], queries[i] })
	r := &largeRun{freshet: freshet{b.binary, b.blank("data")}, visitors: ordinaryTraffic(queries), change: workload.Changes(slices.Values(sample), 1, 1)[0]}
	defer r.stopDaemon()
	defer process.Watch(os.Getpid(), time.Second/2, func(all process.Family) {
		r.peak.Store(max(r.peak.Load(), int64(all[1:].Total().Anonymous))) // all but the bench
	})()
	if err := r.fill(ctx, web, b.generated); err != nil {
		return nil, err
	}
	if err := r.switchAndRollBack(ctx); err != nil {
		return nil, err
	}
	if err := r.backUpAndRestore(ctx, b.blank("backup")); err != nil {
		return nil, err
	}
	return append(r.lines,
		table.Line{What: "the peak of all processes together without mapped files, MiB", Ours: []float64{max(slices.Max(r.peaks), float64(r.peak.Load())/mebibyte)}, Target: table.Under(4096)},
		table.Line{What: "searches that were not answered with 200", Ours: []float64{float64(r.failed)}, Target: table.None()},
		table.Line{What: "checks in which a page was wrongly found or not found", Ours: []float64{float64(r.wrong)}, Target: table.None()},
	), nil
}

// fill imports the pages, builds, and searches at rest.
func (r *largeRun) fill(ctx context.Context, web *workload.Web, pages int) error {
	var input byteCounter
	err := r.step("import of "+table.Number(float64(pages))+" generated pages", func() (process.Result, error) {
		from, to := io.Pipe()
		defer from.Close()
		go func() { to.CloseWithError(workload.Write(io.MultiWriter(to, &input), web.Every(1))) }()
		return r.importFrom(ctx, from)
	})
	if err != nil {
		return err
	}
	r.report("the input as JSON Lines, MB", float64(input.Load())/megabyte, table.Target{})
	if err := r.step("first build", func() (process.Result, error) { return r.run(ctx, "build") }); err != nil {
		return err
	}
	if err := r.step("start of the daemon, until its first answer", func() (process.Result, error) { return process.Result{}, r.startDaemon(ctx) }); err != nil {
		return err
	}
	if err := r.check(ctx, false, true); err != nil {
		return err
	}
	return r.underQueries(ctx, "at rest", func() error { return timeutil.Sleep(ctx, costlyPhase) })
}

func (r *largeRun) switchAndRollBack(ctx context.Context) error {
	return r.underQueries(ctx, "during the change, the second build and the rollback", func() error {
		if err := r.step("import of a 1% change", func() (process.Result, error) { return r.apply(ctx, r.change) }); err != nil {
			return err
		}
		if err := r.step("second build and switch", func() (process.Result, error) { return r.run(ctx, "build") }); err != nil {
			return err
		}
		if err := r.check(ctx, true, false); err != nil {
			return err
		}
		if err := r.step("rollback", func() (process.Result, error) { return r.run(ctx, "rollback") }); err != nil {
			return err
		}
		return r.check(ctx, false, false) // a rollback undoes the edits, but brings no removed page back
	})
}

func (r *largeRun) backUpAndRestore(ctx context.Context, backup string) error {
	if err := r.step("backup", func() (process.Result, error) { return r.run(ctx, "backup", backup) }); err != nil {
		return err
	}
	r.report("the backup, MB", float64(disk.Taken(backup))/megabyte, table.Target{})
	r.stopDaemon()
	if err := os.RemoveAll(r.data); err != nil {
		return err
	}
	if err := r.step("restore into an empty folder, with its build", func() (process.Result, error) { return r.run(ctx, "restore", backup) }); err != nil {
		return err
	}
	if err := r.startDaemon(ctx); err != nil {
		return err
	}
	return r.check(ctx, true, false)
}

// step measures a command, and what the daemon and its processes do meanwhile.
func (r *largeRun) step(name string, do func() (process.Result, error)) error {
	start, before := time.Now(), r.daemonCPU()
	cost, err := do()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	wall, cpu, peak := time.Since(start).Seconds(), cost.CPU+r.daemonCPU()-before, float64(r.peak.Swap(0))/mebibyte
	size := float64(disk.Taken(r.data)) / megabyte
	log.Printf("%s: %.1f s, %.1f CPU s, %.0f MiB, data folder %.0f MB\n%s", name, wall, cpu, peak, size, cost.Output)
	r.peaks = append(r.peaks, peak)
	r.report(name+", seconds", wall, table.Target{})
	r.report("its CPU seconds", cpu, table.Target{})
	r.report("the data folder after it, MB", size, table.Target{})
	return nil
}

func (r *largeRun) report(what string, figure float64, target table.Target) {
	r.lines = append(r.lines, table.Line{What: what, Ours: []float64{figure}, Target: target})
}

func (r *largeRun) underQueries(ctx context.Context, when string, event func() error) error {
	got, err := r.visitors.sendWhile(ctx, r.daemon, event)
	if err != nil {
		return err
	}
	log.Printf("searches %s: %s", when, got)
	r.failed += len(got.latencies) - got.statuses[http.StatusOK]
	r.report("95th percentile of search through HTTP "+when+", ms", table.Percentile(got.latencies, 95), table.Under(50))
	return nil
}

// check searches for some of the pages that the change writes and removes, and counts those that are not as they should be.
func (r *largeRun) check(ctx context.Context, writtenFound, removedFound bool) (err error) {
	expect := func(query, page string, want bool) {
		found, failure := r.finds(ctx, query, page)
		if err = errors.Join(err, failure); failure == nil && found != want {
			log.Printf("a search for %s: found %s is %v, and should be %v", query, page, found, want)
			r.wrong++
		}
	}
	// Every fourth page is new, so an odd step meets both kinds.
	for pages := range slices.Chunk(r.change.Written, len(r.change.Written)/checkedPages|1) {
		expect(workload.Marker(pages[0].URL), pages[0].URL, writtenFound)
	}
	for urls := range slices.Chunk(r.change.Removed, max(1, len(r.change.Removed)/checkedPages)) {
		expect(workload.NumberOf(urls[0]), urls[0], removedFound)
	}
	return err
}

// finds asks as a new visitor each time, to stay within the limit on searches.
func (r *largeRun) finds(ctx context.Context, query, page string) (bool, error) {
	r.checks++
	visitor := visitorAt(2+r.checks/250%250, r.checks%250)
	defer visitor.CloseIdleConnections()
	var answer peer.Answer
	err := getJSONAs(ctx, visitor, r.daemon.URL+"/api/v1/search?q="+url.QueryEscape(query), &answer)
	return slices.ContainsFunc(answer.Hits, func(hit peer.Hit) bool { return hit.URL == page }), err
}

func (r *largeRun) startDaemon(ctx context.Context) (err error) {
	if r.daemon, err = process.Serve(r.command(ctx, "run", "--listen", "127.0.0.1:0")); err != nil {
		return err
	}
	return await(ctx, "the first answer", func() (bool, error) {
		status, err := statusOf(ctx, client, r.daemon.URL+"/api/v1/search?q=first")
		return status == http.StatusOK, err
	})
}

func (r *largeRun) stopDaemon() {
	if r.daemon != nil {
		r.daemon.Stop()
		r.daemon = nil
	}
}

func (r *largeRun) daemonCPU() float64 {
	if r.daemon == nil {
		return 0
	}
	return process.ReadFamily(r.daemon.PID).Total().CPU
}

type byteCounter struct{ atomic.Int64 }

func (c *byteCounter) Write(data []byte) (int, error) {
	c.Add(int64(len(data)))
	return len(data), nil
}
