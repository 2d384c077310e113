package main

import (
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"freshet/cmd/freshet-bench/internal/bookindex"
	"freshet/cmd/freshet-bench/internal/peer"
	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/table"
)

var python = manual{name: "python"}

// book is Python's manual without its indexes, and the entries of its general index as queries.
type book struct {
	site  string
	sets  []entrySet
	judge *bookindex.Judge
}

type entrySet struct {
	what    string
	queries []bookindex.Query
	texts   []string
}

func (b *bench) pythonBook() (book, error) {
	files := os.DirFS(filepath.Join(b.corpus, python.name))
	index, err := files.Open("genindex-all.html")
	if err != nil {
		return book{}, fmt.Errorf("the corpus needs Python's manual in its folder %s: %w", python.name, err)
	}
	defer index.Close()
	written, names, err := bookindex.Read(index)
	if err != nil {
		return book{}, err
	}
	found := book{site: b.blank("site"), judge: bookindex.NewJudge(files)}
	for i, all := range [][]bookindex.Query{written, names} {
		queries, texts := heldOut(all)
		what := table.Number(float64(len(queries))) + [...]string{" index entries as written", " index entries without their remarks"}[i]
		found.sets = append(found.sets, entrySet{what, queries, texts})
	}
	return found, copyWithoutIndexes(found.site, files)
}

func (s entrySet) lines(against string, scores [2]bookindex.Scores) []table.Line {
	mrr := table.Line{What: s.what + ", MRR@10", Against: against, Target: table.RatioAtLeast(1)}
	landed := table.Line{What: s.what + ", first hit in the labelled section", Against: against, Target: table.AtLeast(0.6)}
	mrr.Add(scores[0].MRR, scores[1].MRR)
	landed.Add(scores[0].InSection, scores[1].InSection)
	return []table.Line{mrr, landed}
}

// sections searches Python's manual for the entries of its own general index, which neither engine gets to read.
func (b *bench) sections(ctx context.Context) (lines []table.Line, err error) {
	book, err := b.pythonBook()
	if err != nil {
		return nil, err
	}
	pagefind := peer.Pagefind(b.blank("pagefind"))
	against, err := pagefind.Index(ctx, book.site)
	if err != nil {
		return nil, err
	}
	server, err := serveFolder(ctx, freshet{b.binary, b.blank("data")}, book.site)
	if err != nil {
		return nil, err
	}
	defer server.Stop()
	for _, set := range book.sets {
		ours, err := askForSections(ctx, server, set.texts, "")
		if err != nil {
			return nil, err
		}
		theirs, err := pagefind.Search(ctx, set.texts)
		if err != nil {
			return nil, err
		}
		var scores [2]bookindex.Scores
		for side, hits := range [][][]string{ours, theirs} {
			if scores[side], err = book.judge.Score(set.queries, hits); err != nil {
				return nil, err
			}
		}
		lines = append(lines, set.lines(against, scores)...)
	}
	return lines, nil
}

// heldOut returns every tenth query. None of them is among those that the weights were chosen with: every fifth, from the first.
func heldOut(all []bookindex.Query) (queries []bookindex.Query, texts []string) {
	for i := 3; i < len(all); i += 10 {
		queries, texts = append(queries, all[i]), append(texts, all[i].Text)
	}
	return queries, texts
}

func copyWithoutIndexes(to string, manual fs.FS) error {
	return fs.WalkDir(manual, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".html") || strings.HasPrefix(name, "genindex") || name == "py-modindex.html" {
			return err
		}
		page, err := fs.ReadFile(manual, name)
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(filepath.Join(to, name)), 0o755); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(to, name), page, 0o644)
	})
}

func serveFolder(ctx context.Context, f freshet, site string) (*process.Server, error) {
	for _, args := range [][]string{{"import", site, "--url", python.url()}, {"build"}} {
		if _, err := f.run(ctx, args...); err != nil {
			return nil, err
		}
	}
	return serveAtRest(ctx, f)
}

func serveAtRest(ctx context.Context, f freshet) (*process.Server, error) {
	server, err := f.start(ctx, noLimits, time.Hour)
	if err != nil {
		return nil, err
	}
	if err := awaitRest(ctx, server); err != nil {
		server.Stop()
		return nil, err
	}
	return server, nil
}

// askForSections returns the place that each hit of each query links to, as a file of the manual with a fragment.
func askForSections(ctx context.Context, server *process.Server, queries []string, parameters string) ([][]string, error) {
	places := make([][]string, len(queries))
	for i, query := range queries {
		var answer struct {
			Hits []struct {
				URL     string
				Section *struct{ URL string }
			}
		}
		if err := getJSON(ctx, server.URL+"/api/v1/search?q="+url.QueryEscape(query)+parameters, &answer); err != nil {
			return nil, err
		}
		for _, hit := range answer.Hits {
			if hit.Section != nil {
				hit.URL = hit.Section.URL
			}
			places[i] = append(places[i], strings.TrimPrefix(hit.URL, python.url()))
		}
	}
	return places, nil
}
