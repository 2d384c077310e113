package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"freshet/cmd/freshet-bench/internal/bookindex"
	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/table"
	"freshet/cmd/freshet-bench/internal/workload"
)

const (
	byWords   = "words alone"
	wordsOnly = "&words_only=true"
)

// meaning asks the whole corpus everyday questions, and Python's manual for the entries of its index, with a model and without.
func (b *bench) meaning(ctx context.Context) ([]table.Line, error) {
	if b.model == "" {
		return nil, errors.New("name a model's folder with --model; docs/performance.md says how to get it")
	}
	questions, err := b.everydayQuestions(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := b.indexEntriesByMeaning(ctx)
	return append(questions, entries...), err
}

// serveEmbedded embeds a data folder's pages and serves them. The work folder keeps the vectors, which take long to compute.
func (b *bench) serveEmbedded(ctx context.Context, f freshet, keep bool) (*process.Server, error) {
	kept, own := filepath.Join(b.work, "vectors"), filepath.Join(f.data, "vectors")
	if err := copyData(own, kept); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, args := range [][]string{{"model", "use", b.model}, {"embed"}} {
		if _, err := f.run(ctx, args...); err != nil {
			return nil, err
		}
	}
	if keep {
		if err := errors.Join(os.RemoveAll(kept), copyData(kept, own)); err != nil {
			return nil, err
		}
	}
	return serveAtRest(ctx, f)
}

func (b *bench) everydayQuestions(ctx context.Context) ([]table.Line, error) {
	f := freshet{b.binary, b.blank("data")}
	if _, err := b.importCorpus(ctx, f); err != nil {
		return nil, err
	}
	server, err := b.serveEmbedded(ctx, f, true)
	if err != nil {
		return nil, err
	}
	defer server.Stop()
	questions := workload.Questions()
	missed := table.Line{What: fmt.Sprintf("of %d everyday questions, those without an answer in the top three", len(questions)), Against: byWords, Target: table.RatioAtMost(0.5)}
	slow := table.Line{What: "ms for one through HTTP, its embedding included, p95", Against: byWords, Target: table.Under(50)}
	asking := func(parameters string) func() (answered, error) {
		return func() (answered, error) { return askQuestions(ctx, server, questions, parameters) }
	}
	err = inTurn(b.longRounds, asking(""), asking(wordsOnly), func(ours, theirs answered) {
		missed.Add(ours.missed, theirs.missed)
		slow.Add(table.Percentile(ours.latencies, 95), table.Percentile(theirs.latencies, 95))
	})
	return []table.Line{missed, slow}, err
}

type answered struct {
	missed    float64
	latencies []float64 // milliseconds
}

func askQuestions(ctx context.Context, server *process.Server, questions []workload.Question, parameters string) (a answered, err error) {
	for _, q := range questions {
		var answer struct{ Hits []struct{ URL string } }
		start := time.Now()
		if err := getJSON(ctx, server.URL+"/api/v1/search?q="+url.QueryEscape(q.Text)+parameters, &answer); err != nil {
			return a, err
		}
		a.latencies = append(a.latencies, time.Since(start).Seconds()*1000)
		found := slices.ContainsFunc(answer.Hits[:min(3, len(answer.Hits))], func(hit struct{ URL string }) bool {
			return slices.ContainsFunc(q.Answers, func(file string) bool { return samePage(hit.URL, file) })
		})
		if !found {
			a.missed++
		}
	}
	return a, nil
}

// samePage reports whether a hit is a file of the corpus. Two manuals have a folder for each language, with English text where a page
// is not translated. Any of those copies may stand for its group of duplicates, so a page counts in every language.
func samePage(hit, file string) bool {
	name, path, _ := strings.Cut(file, "/")
	found, ok := strings.CutPrefix(hit, manual{name: name}.url())
	if name == "apache" || name == "handbook" {
		_, path, _ = strings.Cut(path, "/")
		_, found, _ = strings.Cut(found, "/")
	}
	return ok && found == path
}

func (b *bench) indexEntriesByMeaning(ctx context.Context) (lines []table.Line, err error) {
	book, err := b.pythonBook()
	if err != nil {
		return nil, err
	}
	f := freshet{b.binary, b.blank("python")}
	if _, err := f.run(ctx, "import", book.site, "--url", python.url()); err != nil {
		return nil, err
	}
	server, err := b.serveEmbedded(ctx, f, false)
	if err != nil {
		return nil, err
	}
	defer server.Stop()
	for _, set := range book.sets {
		var scores [2]bookindex.Scores
		for side, parameters := range []string{"", wordsOnly} {
			hits, err := askForSections(ctx, server, set.texts, parameters)
			if err != nil {
				return nil, err
			}
			if scores[side], err = book.judge.Score(set.queries, hits); err != nil {
				return nil, err
			}
		}
		lines = append(lines, set.lines(byWords, scores)...)
	}
	return lines, nil
}
