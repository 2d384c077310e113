package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"freshet/cmd/freshet-bench/internal/peer"
	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/workload"
)

// A manual is one site of the corpus.
type manual struct {
	name         string
	pages, bytes int64
}

// url is only a name for imported pages. Nobody contacts it.
func (m manual) url() string { return "http://" + m.name + ".test/" }

func readCorpus(dir string) (sites []manual, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("read the corpus: %w", err)
	}
	for _, entry := range entries {
		site := manual{name: entry.Name()}
		files := os.DirFS(filepath.Join(dir, site.name))
		_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error { // what cannot be read is no page
			if info, err := fs.Stat(files, name); err == nil && strings.HasSuffix(name, ".html") {
				site.pages, site.bytes = site.pages+1, site.bytes+info.Size()
			}
			return nil
		})
		if site.pages > 0 {
			sites = append(sites, site)
		}
	}
	if len(sites) == 0 {
		return nil, fmt.Errorf("%s has no folder with HTML files; docs/performance.md says how to unpack the corpus", dir)
	}
	return sites, nil
}

func (b *bench) importCorpus(ctx context.Context, f freshet) (cost process.Result, err error) {
	for _, site := range b.sites {
		step, err := f.run(ctx, "import", filepath.Join(b.corpus, site.name), "--url", site.url())
		if err != nil {
			return cost, err
		}
		cost.Add(step)
	}
	return cost, nil
}

// stamp names that many copies of the corpus, and the recipe of the pages and queries drawn from them.
func (b *bench) stamp(copies int) string {
	const recipe = 2 // raise it when the package workload makes something else
	return fmt.Sprint(recipe, copies, b.sites)
}

// pages returns the corpus as Freshet extracted it in the first run. Every engine indexes these pages.
func (b *bench) pages(ctx context.Context) ([]workload.Page, error) {
	a := b.artifact("pages.jsonl", b.stamp(1))
	err := a.ensure(func() error {
		f := freshet{b.binary, b.blank("extract")}
		if _, err := b.importCorpus(ctx, f); err != nil {
			return err
		}
		export, err := f.run(ctx, "export")
		if err != nil {
			return err
		}
		return os.WriteFile(a.path, []byte(export.Output), 0o644)
	})
	if err != nil {
		return nil, err
	}
	return workload.Load(a.path)
}

// copies returns that many copies of the corpus.
func (b *bench) copies(ctx context.Context, copies int) (iter.Seq[workload.Page], error) {
	pages, err := b.pages(ctx)
	if copies > 1 {
		return workload.Multiply(pages, copies), err
	}
	return slices.Values(pages), err
}

// withPages lets use read that many copies of the corpus, as write lays them out.
func (b *bench) withPages(ctx context.Context, copies int, write func(io.Writer, iter.Seq[workload.Page]) error, use func(io.Reader) error) error {
	all, err := b.copies(ctx, copies)
	if err != nil {
		return err
	}
	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(write(w, all)) }()
	return use(r)
}

// queryLists share no query.
type queryLists struct{ timed, warmUp, load []string }

func (b *bench) queryLists(ctx context.Context) (queryLists, error) {
	const timed, load = 6 * 200, 6 * 1000
	a := b.artifact("queries.txt", b.stamp(1))
	err := a.ensure(func() error {
		pages, err := b.pages(ctx)
		if err != nil {
			return err
		}
		queries, err := drawQueries(pages, 2*timed+load)
		if err != nil {
			return err
		}
		return writeLines(a.path, queries)
	})
	if err != nil {
		return queryLists{}, err
	}
	text, err := os.ReadFile(a.path)
	if err != nil {
		return queryLists{}, err
	}
	all := strings.Split(strings.TrimSpace(string(text)), "\n")
	return queryLists{all[:timed], all[timed : 2*timed], all[2*timed:]}, nil
}

func drawQueries(pages []workload.Page, n int) ([]string, error) {
	stopWords, err := peer.StopWords()
	if err != nil {
		return nil, err
	}
	return workload.Queries(pages, n, func(word string) bool { return stopWords[word] })
}

func writeLines(path string, lines []string) error {
	return os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644)
}
