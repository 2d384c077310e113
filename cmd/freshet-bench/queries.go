package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"freshet/cmd/freshet-bench/internal/peer"
	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/table"
	"freshet/cmd/freshet-bench/internal/workload"
)

// A pass is one engine's answers to the timed queries.
type pass struct {
	engine         string
	cpu            float64   // seconds
	wholeCPU       float64   // with the start and the warm-up
	latencies      []float64 // milliseconds
	answered, hits int
}

func (p pass) perCPUSecond() float64 { return float64(len(p.latencies)) / p.cpu }

// check refuses a pass that was quick because it found nothing. Every query has a page, but an engine may cut a word otherwise.
func (p pass) check() error {
	log.Printf("%s: %s queries per CPU second; %d of %d found something, %d hits in all",
		p.engine, table.Number(p.perCPUSecond()), p.answered, len(p.latencies), p.hits)
	if 100*p.answered < 98*len(p.latencies) {
		return fmt.Errorf("%s found something for only %d of %d queries", p.engine, p.answered, len(p.latencies))
	}
	return nil
}

func (b *bench) queries(ctx context.Context, copies int) ([]table.Line, error) {
	lists, err := b.queryLists(ctx)
	if err != nil {
		return nil, err
	}
	xapian, database, err := b.xapian(ctx, copies)
	if err != nil {
		return nil, err
	}
	tantivyIndex, err := b.tantivy(ctx, copies)
	if err != nil {
		return nil, err
	}
	live, err := b.live(ctx, copies)
	if err != nil {
		return nil, err
	}
	queries, timings := b.blank("queries"), b.blank("timings")
	if err := writeLines(queries, slices.Concat(lists.warmUp, lists.timed)); err != nil {
		return nil, err
	}
	search := []string{"search", "--batch", queries, "--timings", timings}
	var cold, warmed, byXapian, byTantivy []pass
	err = allInTurn(b.rounds, []func() (pass, error){
		func() (pass, error) { return batch("Freshet", live.command(ctx, search...), timings, lists) },
		func() (pass, error) {
			return batch("Xapian", xapian.Search(ctx, database, queries, timings), timings, lists)
		},
		func() (pass, error) {
			return batch("Freshet, warmed", live.command(ctx, append(search, "--warm")...), timings, lists)
		},
		func() (pass, error) {
			return batch("Tantivy", peer.Tantivy{}.Search(ctx, tantivyIndex, queries, timings), timings, lists)
		},
	}, func(passes []pass) {
		cold, byXapian, warmed, byTantivy = append(cold, passes[0]), append(byXapian, passes[1]), append(warmed, passes[2]), append(byTantivy, passes[3])
	})
	if err != nil {
		return nil, err
	}
	what, rate := "queries per CPU second"+atCopies(copies), table.RatioAtLeast(2)
	if copies == tenfold {
		rate = table.RatioAtLeast(3)
	}
	return slices.Concat(
		comparePasses(what+", without warming", cold, byXapian, rate, table.RatioAtMost(1)),
		comparePasses(what+", without warming", cold, byTantivy, table.Target{}, table.Target{}),
		comparePasses(what+", warmed as a release is", warmed, byXapian, table.Target{}, table.Target{}),
	), nil
}

func comparePasses(what string, ours, theirs []pass, rateTarget, tailTarget table.Target) []table.Line {
	against := theirs[0].engine
	rate := table.Line{What: what, Against: against, Target: rateTarget}
	tail := table.Line{What: "their 99th percentile, ms", Against: against, Target: tailTarget}
	whole := table.Line{What: "the whole process, start and warm-up included, CPU seconds", Against: against}
	for i := range ours {
		rate.Add(ours[i].perCPUSecond(), theirs[i].perCPUSecond())
		tail.Add(table.Percentile(ours[i].latencies, 99), table.Percentile(theirs[i].latencies, 99))
		whole.Add(ours[i].wholeCPU, theirs[i].wholeCPU)
	}
	return []table.Line{rate, tail, whole}
}

func (b *bench) tantivy(ctx context.Context, copies int) (index string, err error) {
	var t peer.Tantivy
	recipe, err := t.Recipe(ctx)
	if err != nil {
		return "", err
	}
	a := b.artifact("tantivy-"+strconv.Itoa(copies), recipe, b.stamp(copies))
	return a.path, a.ensure(func() error {
		return b.withPages(ctx, copies, workload.WritePlain, func(pages io.Reader) error { return t.Index(ctx, pages, a.path) })
	})
}

func (b *bench) xapian(ctx context.Context, copies int) (x peer.Xapian, database string, err error) {
	driver := b.artifact("xapian", peer.XapianSource)
	x = peer.Xapian(driver.path)
	if err := driver.ensure(func() error { return x.Compile(ctx) }); err != nil {
		return "", "", err
	}
	a := b.artifact("xapian-"+strconv.Itoa(copies), driver.stamp, b.stamp(copies))
	return x, a.path, a.ensure(func() error {
		return b.withPages(ctx, copies, workload.WritePlain, func(pages io.Reader) error { return x.Index(ctx, pages, a.path) })
	})
}

// batch runs a command that answers the warm-up queries and then the timed ones. It prints a TREC run,
// and writes for each query its line, its nanoseconds, and the CPU nanoseconds of the process so far.
func batch(engine string, cmd *exec.Cmd, timingsPath string, lists queryLists) (pass, error) {
	p := pass{engine: engine}
	result, err := process.Run(cmd)
	if err != nil {
		return p, err
	}
	timings, err := os.ReadFile(timingsPath)
	if err != nil {
		return p, err
	}
	p.wholeCPU = result.CPU
	var warmAt float64
	for text := range strings.Lines(string(timings)) {
		var line int
		var wall, cpu float64
		if _, err := fmt.Sscan(text, &line, &wall, &cpu); err != nil {
			return p, fmt.Errorf("%s's timings: %w", engine, err)
		}
		if line <= len(lists.warmUp) {
			warmAt = cpu
		} else {
			p.cpu, p.latencies = (cpu-warmAt)/1e9, append(p.latencies, wall/1e6)
		}
	}
	if len(p.latencies) != len(lists.timed) {
		return p, fmt.Errorf("%s timed %d of %d queries", engine, len(p.latencies), len(lists.timed))
	}
	for text := range strings.Lines(result.Output) {
		var line, rank int
		var url string
		if _, err := fmt.Sscanf(text, "%d Q0 %s %d", &line, &url, &rank); err != nil {
			return p, fmt.Errorf("%s's hits: %w", engine, err)
		}
		if line > len(lists.warmUp) {
			if p.hits++; rank == 1 {
				p.answered++
			}
		}
	}
	return p, p.check()
}
