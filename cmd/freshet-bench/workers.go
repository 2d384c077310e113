package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/site"
	"freshet/cmd/freshet-bench/internal/table"
	"freshet/internal/cluster"
	"freshet/internal/datadir"
	"freshet/internal/journal"
	"freshet/internal/page"
)

const benchWorkers = 2

// ownWithWorkers has workers crawl the largest manual.
func (b *bench) ownWithWorkers(ctx context.Context) ([]table.Line, error) {
	largest := b.largestManual()
	server, err := site.Serve(0, &site.Manual{Dir: filepath.Join(b.corpus, largest.name)})
	if err != nil {
		return nil, err
	}
	defer server.Close()
	return b.compareWithWorkers(ctx, "an `--own` site", table.RatioAtMost(0.25), int(9*largest.pages/10), "--own", server.URL)
}

// politeWithWorkers has them crawl many small sites.
func (b *bench) politeWithWorkers(ctx context.Context) ([]table.Line, error) {
	_, urls, closeAll, err := serveStrictSites()
	defer closeAll()
	if err != nil {
		return nil, err
	}
	return b.compareWithWorkers(ctx, "300 polite sites of tiny pages", table.RatioAtMost(0.25), politeSites*politePages, urls...)
}

// crawlCost is in milliseconds of CPU for each page.
type crawlCost struct {
	daemon, workers, nats float64
	// stored is a hash of the pages.
	stored [sha256.Size]byte
}

// compareWithWorkers crawls what the arguments of `add` name, with workers and without.
func (b *bench) compareWithWorkers(ctx context.Context, what string, target table.Target, leastPages int, add ...string) ([]table.Line, error) {
	daemon := table.Line{What: "crawl of " + what + " by workers: the daemon's CPU for each page, ms", Against: "the daemon alone", Target: target}
	workers := table.Line{What: "the workers' CPU for each page, ms"}
	nats := table.Line{What: "that of one NATS server, ms"}
	fed := table.Line{What: "busy cores of workers that one core of the daemon feeds"}
	same := true
	err := inTurn(b.longRounds,
		func() (crawlCost, error) { return b.crawlByDaemon(ctx, benchWorkers, leastPages, add) },
		func() (crawlCost, error) { return b.crawlByDaemon(ctx, 0, leastPages, add) },
		func(with, alone crawlCost) {
			daemon.Add(with.daemon, alone.daemon)
			workers.Ours, nats.Ours = append(workers.Ours, with.workers), append(nats.Ours, with.nats)
			fed.Ours, same = append(fed.Ours, with.workers/with.daemon), same && with.stored == alone.stored
		})
	if err == nil && !same {
		err = fmt.Errorf("the workers and the daemon alone have stored different pages of %s", what)
	}
	return []table.Line{daemon, workers, nats, fed}, err
}

// crawlByDaemon measures one crawl, from `add` to the end of its audit.
func (b *bench) crawlByDaemon(ctx context.Context, workers, leastPages int, add []string) (cost crawlCost, err error) {
	f := freshet{b.binary, b.blank("data")}
	// A daemon that has no version would build one during the crawl.
	const firstPage = `{"url": "https://bench.test/", "title": "Readings", "text": "The gauge stood at 40 centimetres, and the river was clear."}`
	if _, err := f.importFrom(ctx, strings.NewReader(firstPage)); err != nil {
		return cost, err
	}
	if _, err := f.run(ctx, "build"); err != nil {
		return cost, err
	}
	others, stop, err := b.startWorkers(ctx, workers)
	defer stop()
	if err != nil {
		return cost, err
	}
	daemon, err := f.start(ctx, settings(others.daemonSettings), 1000*time.Hour)
	if err != nil {
		return cost, err
	}
	defer daemon.Stop()
	if err := awaitRest(ctx, daemon); err != nil {
		return cost, err
	}
	if err := f.awaitWorkers(ctx, workers); err != nil {
		return cost, err
	}

	// The build that follows the crawl is a new process, and so in none of these.
	sides := []process.Family{process.ReadFamily(daemon.PID), others.workers, others.nats}
	used, began := make([]time.Duration, len(sides)), time.Now()
	for i, side := range sides {
		used[i] = -side.CPUClock()
	}
	for _, command := range [][]string{append([]string{"add"}, add...), {"crawl"}} {
		if _, err := f.run(ctx, command...); err != nil {
			return cost, err
		}
	}
	for i, side := range sides {
		used[i] += side.CPUClock()
	}
	took := time.Since(began)
	daemon.Stop()

	export, err := f.run(ctx, "export")
	if err != nil {
		return cost, err
	}
	pages := strings.Count(export.Output, "\n") - 1
	if pages < leastPages {
		return cost, fmt.Errorf("only %d of at least %d pages were stored", pages, leastPages)
	}
	log.Printf("%d workers: %d pages in %.1f s, and CPU s: daemon %.2f, workers %.2f, NATS %.2f",
		workers, pages, took.Seconds(), used[0].Seconds(), used[1].Seconds(), used[2].Seconds())
	each := func(d time.Duration) float64 { return 1000 * d.Seconds() / float64(pages) }
	return crawlCost{each(used[0]), each(used[1]), each(used[2]), sha256.Sum256([]byte(export.Output))}, f.checkRequests(began, workers > 0, pages)
}

// checkRequests makes sure that either the workers or the daemon made all requests, and no fewer than there are pages.
func (f freshet) checkRequests(since time.Time, byWorkers bool, pages int) error {
	sent := 0
	for r, err := range journal.Read[journal.Request](filepath.Join(f.data, datadir.Journal), since, time.Now()) {
		switch {
		case err != nil:
			return err
		case r.Kind != journal.Sent || page.BuiltIn(r.URL):
		case (r.Worker != "") != byWorkers:
			return fmt.Errorf("the daemon itself has asked for %s", r.URL)
		default:
			sent++
		}
	}
	if sent < pages {
		return fmt.Errorf("the journal has %d requests for %d pages", sent, pages)
	}
	return nil
}

// workerCluster is all of a cluster but its daemon. It is zero if there are no workers.
type workerCluster struct {
	daemonSettings string
	workers, nats  process.Family
}

// startWorkers also starts NATS. Call stop even after an error.
func (b *bench) startWorkers(ctx context.Context, count int) (c workerCluster, stop func(), err error) {
	var stops []func()
	stop = func() {
		for _, stop := range slices.Backward(stops) {
			stop()
		}
	}
	if count == 0 {
		return c, stop, nil
	}
	servers, stopNATS, err := startNATS(ctx, b.blank("nats"))
	if err != nil {
		return c, stop, err
	}
	stops = append(stops, stopNATS)
	c.daemonSettings, c.nats = servers.Settings(cluster.Daemon), process.Family{{PID: servers.Nodes[0].PID()}}
	for i := range count {
		f := freshet{b.binary, b.blank(fmt.Sprint("worker", i))}
		if err := f.writeSettings(servers.Settings(cluster.TrustedWorker)); err != nil { // only those may reach loopback
			return c, stop, err
		}
		cmd := f.command(ctx, "worker")
		if err := cmd.Start(); err != nil {
			return c, stop, err
		}
		c.workers = append(c.workers, process.Member{PID: cmd.Process.Pid})
		stops = append(stops, func() {
			_ = cmd.Cancel()
			_ = cmd.Wait()
		})
	}
	return c, stop, nil
}

func (f freshet) awaitWorkers(ctx context.Context, count int) error {
	if count == 0 {
		return nil
	}
	return await(ctx, "the workers to join", func() (bool, error) {
		result, err := f.run(ctx, "cluster", "--json")
		if err != nil {
			return false, err
		}
		var overview cluster.Overview
		err = json.Unmarshal([]byte(result.Output), &overview)
		return len(slices.DeleteFunc(overview.Workers(), func(p cluster.Peer) bool { return p.State != cluster.Up })) == count, err
	})
}
