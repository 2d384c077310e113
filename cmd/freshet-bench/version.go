package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/workload"
)

func (b *bench) liveArtifact(copies int) artifact {
	return b.artifact("live-"+strconv.Itoa(copies), b.binaryHash, b.stamp(copies))
}

// live returns a data folder with a live version of that many copies of the corpus.
func (b *bench) live(ctx context.Context, copies int) (freshet, error) {
	a := b.liveArtifact(copies)
	f := freshet{b.binary, a.path}
	return f, a.ensure(func() error {
		_, err := b.firstBuild(ctx, f, copies)
		return err
	})
}

// rebuild measures a build, and leaves its version for live.
func (b *bench) rebuild(ctx context.Context, copies int) (cost buildCost, err error) {
	a := b.liveArtifact(copies)
	delete(b.fullBuilds, copies)
	err = a.remake(func() (err error) {
		cost, err = b.firstBuild(ctx, freshet{b.binary, a.path}, copies)
		return err
	})
	return cost, err
}

// fullBuild returns the cost of the build that made the live version, and builds again unless that was in this run.
func (b *bench) fullBuild(ctx context.Context, copies int) (buildCost, error) {
	if cost, ok := b.fullBuilds[copies]; ok {
		return cost, nil
	}
	return b.rebuild(ctx, copies)
}

// firstBuild gives f a store that has never been built from, and measures the whole of `freshet build`, gates included.
func (b *bench) firstBuild(ctx context.Context, f freshet, copies int) (cost buildCost, err error) {
	store := b.artifact("store-"+strconv.Itoa(copies), b.binaryHash, b.stamp(copies))
	err = store.ensure(func() error {
		return b.withPages(ctx, copies, workload.Write, func(pages io.Reader) error {
			_, err := freshet{b.binary, store.path}.importFrom(ctx, pages)
			return err
		})
	})
	if err == nil {
		err = copyData(f.data, store.path)
	}
	if err != nil {
		return cost, err
	}
	cost.Result, err = process.RunWatched(f.command(ctx, "build"), func(family process.Family) {
		cost.anonymous = max(cost.anonymous, family.Total().Anonymous)
		for _, member := range family {
			if slices.Contains(member.Args, "build-process") {
				cost.indexer = max(cost.indexer, member.PeakResident)
			}
		}
	})
	if err != nil {
		return cost, err
	}
	if cost.indexer == 0 {
		return cost, errors.New("no build process was seen")
	}
	if cost.size, err = sizeWithoutText(filepath.Join(f.data, "versions")); err == nil {
		b.fullBuilds[copies] = cost
	}
	return cost, err
}

// copyData leaves nothing for the disk to write while the copy is measured.
func copyData(to, from string) error {
	defer syscall.Sync()
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	return os.CopyFS(to, os.DirFS(from))
}

func sizeWithoutText(versions string) (size float64, err error) {
	hasText := false
	err = filepath.WalkDir(versions, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if entry.Name() == "text" {
			hasText = true
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			size += float64(info.Size())
		}
		return err
	})
	if err == nil && !hasText {
		err = fmt.Errorf("%s has no file of stored text to set aside", versions)
	}
	return size, err
}
