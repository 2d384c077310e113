package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"

	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/site"
	"freshet/cmd/freshet-bench/internal/table"
	"freshet/cmd/freshet-bench/internal/workload"
	"freshet/internal/timeutil"
)

const (
	minSoak      = time.Minute
	soakPages    = 500
	soakReleases = 20
	soakSamples  = 720
)

// soak keeps the daemon at gentle work on a site of a fixed size, so that whatever grows is a leak.
func (b *bench) soak(ctx context.Context) ([]table.Line, error) {
	pages, err := b.soakPages(ctx)
	if err != nil {
		return nil, err
	}
	queries, err := drawQueries(pages, 3000)
	if err != nil {
		return nil, err
	}
	web, err := site.Serve(0, site.Changing{Pages: pages, Start: time.Now(), Interval: time.Second})
	if err != nil {
		return nil, err
	}
	defer web.Close()
	f := freshet{b.binary, b.blank("data")}
	daemon, err := f.start(ctx, noLimits, 10*time.Second, "--own", "--trusted", web.URL)
	if err != nil {
		return nil, err
	}
	defer daemon.Stop()
	if err := awaitRest(ctx, daemon); err != nil {
		return nil, err
	}

	var samples []process.Family
	start := time.Now()
	stop := process.Watch(daemon.PID, b.soakFor/soakSamples, func(family process.Family) { samples = append(samples, family) })
	v := visitors{server: daemon, queries: queries, interval: 200 * time.Millisecond}
	searches, err := v.searchWhile(ctx, func() error { return f.releaseOften(ctx, daemon, b.soakFor) })
	if stop(); err != nil {
		return nil, err
	}
	took := time.Since(start)
	log.Printf("%d searches; the daemon's processes used %.1f%% of a core",
		len(searches), 100*(samples[len(samples)-1].Total().CPU-samples[0].Total().CPU)/took.Seconds())
	return soakLines(samples, took), nil
}

// soakPages returns English pages of a usual length, from all over the corpus.
func (b *bench) soakPages(ctx context.Context) (chosen []workload.Page, err error) {
	pages, err := b.pages(ctx)
	pages = slices.DeleteFunc(pages, func(p workload.Page) bool { return p.Lang != "en" || len(p.Text) < 1000 || len(p.Text) > 20_000 })
	for i := range min(soakPages, len(pages)) {
		chosen = append(chosen, pages[i*max(1, len(pages)/soakPages)])
	}
	return chosen, err
}

// releaseOften recrawls everything and releases a version at even intervals, for so long.
func (f freshet) releaseOften(ctx context.Context, daemon *process.Server, length time.Duration) error {
	start := time.Now()
	for n := range time.Duration(soakReleases) {
		if _, err := f.crawl(ctx, "--all"); err != nil {
			return err
		}
		build, err := f.run(ctx, "build")
		if err == nil {
			err = timeutil.Sleep(ctx, time.Until(start.Add((n+1)*length/soakReleases)))
		}
		if err != nil {
			return err
		}
		if family := process.ReadFamily(daemon.PID); len(family) > 0 {
			log.Printf("%s; the daemon has %.0f MB", strings.TrimSpace(build.Output), family[0].Resident/megabyte)
		}
	}
	return nil
}

func soakLines(samples []process.Family, took time.Duration) []table.Line {
	var daemon, all []float64
	for _, family := range samples {
		daemon, all = append(daemon, family[0].Resident/megabyte), append(all, family.Total().Resident/megabyte)
	}
	flat := func(what string, sizes []float64) table.Line {
		quarter := max(1, len(sizes)/4)
		line := table.Line{What: what, Against: "the first quarter", Target: table.RatioAtMost(1.1)}
		line.Add(table.Median(sizes[len(sizes)-quarter:]), table.Median(sizes[:quarter]))
		return line
	}
	return []table.Line{
		flat(fmt.Sprintf("daemon over %.0f minutes of crawling, searching and releasing: resident MB in the last quarter", took.Minutes()), daemon),
		{What: "its slope, MB an hour", Ours: []float64{table.Slope(daemon) * float64(len(daemon)) / took.Hours()}},
		{What: "its peak, MB", Ours: []float64{samples[len(samples)-1][0].PeakResident / megabyte}, Target: table.Under(maxDaemonMB)},
		flat("the daemon with its search processes, resident MB in the last quarter", all),
	}
}
