package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/table"
	"freshet/cmd/freshet-bench/internal/workload"
	"freshet/internal/datadir"
	"freshet/internal/disk"
)

const (
	// changedOneIn makes a change touch 1% of the pages.
	changedOneIn = 100
	// changesInARow are enough for segments to be merged.
	changesInARow = 10
)

// change measures builds that each follow a change to 1% of that many copies of the corpus, against a full build.
func (b *bench) change(ctx context.Context, copies int) ([]table.Line, error) {
	full, err := b.fullBuild(ctx, copies)
	if err != nil {
		return nil, err
	}
	pages, err := b.copies(ctx, copies)
	if err != nil {
		return nil, err
	}
	f := freshet{b.binary, b.blank("data")}
	if err := copyData(f.data, b.liveArtifact(copies).path); err != nil {
		return nil, err
	}
	fullBytes := float64(disk.Taken(f.versions()...)) / megabyte
	changes := workload.Changes(pages, changesInARow, changedOneIn)
	var cpu, written []float64
	for i, change := range changes {
		if _, err := f.apply(ctx, change); err != nil {
			return nil, err
		}
		cost, newBytes, err := f.buildAgain(ctx)
		if err != nil {
			return nil, err
		}
		log.Printf("change %d: %.2f CPU seconds, %.1f new MB", i+1, cost.CPU, newBytes/megabyte)
		cpu, written = append(cpu, cost.CPU), append(written, newBytes/megabyte)
	}
	line := func(what string, ours, theirs, target float64) table.Line {
		return table.Line{What: what, Ours: []float64{ours}, Against: "a full build", Theirs: []float64{theirs}, Target: table.RatioAtMost(target)}
	}
	return []table.Line{
		line("build with 1% of the pages changed"+atCopies(copies)+", CPU seconds", cpu[0], full.CPU, 0.1),
		line("its new MB in `versions/`", written[0], fullBytes, 0.05),
		line("the mean of ten such builds in a row, CPU seconds", table.Mean(cpu), full.CPU, 0.1),
		line("their mean of new MB", table.Mean(written), fullBytes, 0.05),
	}, b.checkChanged(ctx, f, changes)
}

// versions returns the paths of what is in the folder of versions.
func (f freshet) versions() []string {
	paths, _ := filepath.Glob(filepath.Join(f.data, datadir.Versions, "*")) // the pattern is sound
	return paths
}

// buildAgain also returns the bytes that the new version shares with no earlier one.
func (f freshet) buildAgain(ctx context.Context) (cost process.Result, newBytes float64, err error) {
	earlier := f.versions()
	cost, err = f.run(ctx, "build")
	return cost, float64(disk.Taken(f.versions()...) - disk.Taken(earlier...)), err
}

// apply imports a change.
func (f freshet) apply(ctx context.Context, change workload.Change) (cost process.Result, err error) {
	var written, removed bytes.Buffer
	if err := workload.Write(&written, slices.Values(change.Written)); err != nil {
		return cost, err
	}
	if err := change.WriteRemovals(&removed, time.Now()); err != nil {
		return cost, err
	}
	for _, input := range []io.Reader{&written, &removed} {
		step, err := f.importFrom(ctx, input)
		if cost.Add(step); err != nil {
			return cost, err
		}
	}
	return cost, nil
}

// checkChanged refuses builds that were cheap because they left the changes out. The page checks hold back a few pages of a corpus.
func (b *bench) checkChanged(ctx context.Context, f freshet, changes []workload.Change) error {
	var markers []string
	for _, change := range changes {
		for _, p := range change.Written {
			markers = append(markers, workload.Marker(p.URL))
		}
	}
	queries := b.blank("markers")
	if err := writeLines(queries, markers); err != nil {
		return err
	}
	hits, err := f.run(ctx, "search", "--batch", queries)
	found := strings.Count(hits.Output, " Q0 ")
	if log.Printf("%d of %d changed pages are found", found, len(markers)); err == nil && 100*found < 98*len(markers) {
		return fmt.Errorf("only %d of %d changed pages are found", found, len(markers))
	}
	return err
}
