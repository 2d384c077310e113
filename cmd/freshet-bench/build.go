package main

import (
	"bytes"
	"context"
	"os"
	"slices"

	"freshet/cmd/freshet-bench/internal/peer"
	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/table"
	"freshet/cmd/freshet-bench/internal/workload"
)

// buildCost has its sizes in bytes.
type buildCost struct {
	process.Result
	size float64
	// The peaks: the resident size of the process that indexes, and what all processes hold besides mapped files.
	indexer, anonymous float64
}

func (b *bench) build(ctx context.Context) ([]table.Line, error) {
	const bleve = "Bleve's default mapping"
	cpu := table.Line{What: "build from the store, CPU seconds", Against: bleve, Target: table.RatioAtMost(1. / 3)}
	wall := table.Line{What: "its wall time, seconds", Against: bleve, Target: table.RatioAtMost(1. / 4)}
	size := table.Line{What: "its size without stored text, MB", Against: bleve, Target: table.Under(90)}
	pages, err := b.pages(ctx)
	if err != nil {
		return nil, err
	}
	var plain bytes.Buffer
	if err := workload.WritePlain(&plain, slices.Values(pages)); err != nil {
		return nil, err
	}
	input := b.blank("pages") // Bleve reads from a file, as Freshet does
	if err := os.WriteFile(input, plain.Bytes(), 0o600); err != nil {
		return nil, err
	}
	var builds []buildCost
	err = inTurn(b.longRounds,
		func() (buildCost, error) { return b.rebuild(ctx, 1) },
		func() (buildCost, error) { return b.buildBleve(ctx, input) },
		func(ours, theirs buildCost) {
			builds = append(builds, ours)
			cpu.Add(ours.CPU, theirs.CPU)
			wall.Add(ours.Wall, theirs.Wall)
			size.Add(ours.size/megabyte, theirs.size/megabyte)
		})
	return append([]table.Line{cpu, wall, size}, memoryLines(builds)...), err
}

func (b *bench) buildTenfold(ctx context.Context) ([]table.Line, error) {
	growth := table.Line{What: "build at ten times the corpus, wall seconds", Against: "the corpus", Target: table.RatioAtMost(tenfold)}
	cpu := table.Line{What: "its CPU seconds", Against: "the corpus", Target: table.RatioAtMost(tenfold)}
	var builds []buildCost
	err := inTurn(b.longRounds,
		func() (buildCost, error) { return b.rebuild(ctx, tenfold) },
		func() (buildCost, error) { return b.rebuild(ctx, 1) },
		func(large, small buildCost) {
			builds = append(builds, large)
			growth.Add(large.Wall, small.Wall)
			cpu.Add(large.CPU, small.CPU)
		})
	return append([]table.Line{growth, cpu}, memoryLines(builds)...), err
}

func memoryLines(builds []buildCost) []table.Line {
	indexer := table.Line{What: "its peak memory: the build process, resident MiB", Target: table.Under(1024)}
	all := table.Line{What: "its peak memory: all processes without mapped files, MiB", Target: table.Under(1024)}
	for _, build := range builds {
		indexer.Ours, all.Ours = append(indexer.Ours, build.indexer/mebibyte), append(all.Ours, build.anonymous/mebibyte)
	}
	return []table.Line{indexer, all}
}

func (b *bench) buildBleve(ctx context.Context, pages string) (cost buildCost, err error) {
	dir := b.blank("bleve")
	if cost.Result, err = process.Run(process.Command(ctx, b.self, bleveBuildRole, pages, dir)); err != nil {
		return cost, err
	}
	size, err := peer.IndexSize(dir)
	cost.size = float64(size)
	return cost, err
}
