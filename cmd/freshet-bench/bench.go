package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/prometheus/procfs"

	"freshet/cmd/freshet-bench/internal/table"
)

const (
	tenfold = 10

	megabyte = 1e6
	mebibyte = 1 << 20

	bleveBuildRole = "bleve-build"
	bleveServeRole = "bleve-serve"
)

// bench is one run of the program.
type bench struct {
	corpus, work, binary, model string
	rounds, longRounds          int
	generated                   int
	soakFor                     time.Duration

	self       string
	sites      []manual
	scratch    string // the current row's, deleted after it
	binaryHash string
	// fullBuilds holds the latest of this run, by the number of copies of the corpus.
	fullBuilds map[int]buildCost
}

func (b *bench) open() (err error) {
	switch {
	case runtime.GOOS != "linux":
		return errors.New("the bench reads /proc, so it runs on Linux only")
	case b.corpus == "":
		return errors.New("name the corpus with --corpus; docs/performance.md says how to unpack it")
	case min(b.rounds, b.longRounds) < 1:
		return errors.New("--rounds and --long-rounds must be at least 1")
	case b.generated < minGenerated:
		return fmt.Errorf("--pages must be at least %d", minGenerated)
	case b.soakFor < minSoak:
		return fmt.Errorf("--soak must be at least %s", minSoak)
	}
	b.fullBuilds = map[int]buildCost{}
	if b.self, err = os.Executable(); err != nil {
		return err
	}
	if b.binary, err = filepath.Abs(cmp.Or(b.binary, filepath.Join(filepath.Dir(b.self), "freshet"))); err != nil {
		return err
	}
	if b.binaryHash, err = hashFile(b.binary); err != nil {
		return fmt.Errorf("%w; build both programs with `go build -o bin/ ./cmd/...`, or name the binary with --freshet", err)
	}
	if b.sites, err = readCorpus(b.corpus); err != nil {
		return err
	}
	if b.work, err = filepath.Abs(b.work); err != nil {
		return err
	}
	return os.MkdirAll(b.work, 0o755)
}

// describe names the hardware and the corpus.
func (b *bench) describe() string {
	model, memory := runtime.GOARCH, "unknown"
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if cpus, _ := proc.CPUInfo(); len(cpus) > 0 {
			model = cmp.Or(cpus[0].ModelName, model)
		}
		if info, _ := proc.Meminfo(); info.MemTotalBytes != nil {
			memory = fmt.Sprintf("%d GiB of", *info.MemTotalBytes>>30)
		}
	}
	var pages, bytes float64
	for _, site := range b.sites {
		pages, bytes = pages+float64(site.pages), bytes+float64(site.bytes)
	}
	return fmt.Sprintf("Measured on %d cores (%s) with %s memory, with %s, on %s HTML files of %s MB.",
		runtime.NumCPU(), model, memory, runtime.Version(), table.Number(pages), table.Number(bytes/megabyte))
}

func (b *bench) measure(ctx context.Context, r row) (lines []table.Line, err error) {
	if b.scratch, err = os.MkdirTemp(b.work, "tmp"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(b.scratch)
	if lines, err = r.measure(b, ctx); err != nil {
		return nil, err
	}
	return lines, nil
}

// blank returns a path in the row's scratch folder, with nothing there.
func (b *bench) blank(name string) string {
	path := filepath.Join(b.scratch, name)
	_ = os.RemoveAll(path) // whoever writes there reports what is wrong
	return path
}

// atCopies says, for a line of the table, how large the corpus is.
func atCopies(copies int) string {
	if copies == tenfold {
		return " at ten times the corpus"
	}
	return ""
}

// inTurn measures both sides once a round. They take turns to go first.
func inTurn[T any](rounds int, ours, theirs func() (T, error), record func(ours, theirs T)) error {
	return allInTurn(rounds, []func() (T, error){ours, theirs}, func(results []T) { record(results[0], results[1]) })
}

// allInTurn is inTurn for any number of sides.
func allInTurn[T any](rounds int, sides []func() (T, error), record func([]T)) (err error) {
	for round := range rounds {
		results := make([]T, len(sides))
		for i := range sides {
			side := (round + i) % len(sides)
			if results[side], err = sides[side](); err != nil {
				return err
			}
		}
		record(results)
	}
	return nil
}
