package main

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/site"
	"freshet/cmd/freshet-bench/internal/table"
	"freshet/internal/timeutil"
)

const maxDaemonMB, maxFrontierMB = 300, 300

// frontier lets the daemon learn a million URLs from sitemaps, and crawl on for a while.
func (b *bench) frontier(ctx context.Context) ([]table.Line, error) {
	const urls, crawlOn = 1_000_000, 20 * time.Second
	web, err := site.Serve(0, site.Vast(urls))
	if err != nil {
		return nil, err
	}
	defer web.Close()
	f := freshet{b.binary, b.blank("data")}
	daemon, err := f.start(ctx, noLimits, 10*time.Second, "--budget", strconv.Itoa(urls), web.URL+"sitemap.xml")
	if err != nil {
		return nil, err
	}
	defer daemon.Stop()
	// The site lists more than the budget, so Freshet itself says when it holds that many.
	err = await(ctx, "the frontier to fill", func() (bool, error) {
		sources, err := f.run(ctx, "sources")
		return strings.Contains(sources.Output, "reached its budget"), err
	})
	if err != nil {
		return nil, err
	}
	onDisk, err := bytesOnDisk(filepath.Join(f.data, "store.db"))
	if err == nil {
		err = timeutil.Sleep(ctx, crawlOn)
	}
	if err != nil {
		return nil, err
	}
	family := process.ReadFamily(daemon.PID)
	if len(family) == 0 || family[0].PeakResident == 0 {
		return nil, errors.New("the daemon has ended")
	}
	return []table.Line{{
		What: "daemon with a frontier of a million URLs, peak resident MB",
		Ours: []float64{family[0].PeakResident / megabyte}, Target: table.Under(maxDaemonMB),
	}, {
		What: "its store when the frontier is full, MB", Ours: []float64{onDisk / megabyte}, Target: table.Under(maxFrontierMB),
	}}, nil
}

// bytesOnDisk leaves out a file's holes.
func bytesOnDisk(path string) (float64, error) {
	var stat syscall.Stat_t
	err := syscall.Stat(path, &stat)
	return 512 * float64(stat.Blocks), err
}
