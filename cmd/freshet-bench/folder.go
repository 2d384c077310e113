package main

import (
	"context"
	"log"
	"path/filepath"

	"freshet/cmd/freshet-bench/internal/peer"
	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/table"
)

func (b *bench) folder(ctx context.Context) ([]table.Line, error) {
	cpu := table.Line{What: "folder of HTML to live version, CPU seconds", Against: "omindex", Target: table.RatioAtMost(0.4)}
	err := inTurn(b.longRounds, func() (process.Result, error) {
		f := freshet{b.binary, b.blank("freshet")}
		cost, err := b.importCorpus(ctx, f)
		if err != nil {
			return cost, err
		}
		build, err := f.run(ctx, "build")
		log.Print("Freshet: ", build.Output)
		cost.Add(build)
		return cost, err
	}, func() (cost process.Result, err error) {
		database, total := b.blank("omindex"), 0
		for _, site := range b.sites {
			step, pages, err := peer.Omindex(ctx, filepath.Join(b.corpus, site.name), site.url(), database)
			if err != nil {
				return cost, err
			}
			cost.Add(step)
			total += pages
		}
		log.Printf("omindex: %d pages", total)
		return cost, nil
	}, func(ours, theirs process.Result) { cpu.Add(ours.CPU, theirs.CPU) })
	return []table.Line{cpu}, err
}
