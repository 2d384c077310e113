package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

const (
	sampledTitles = 50
	// A small version has few different queries to offer.
	minTimed, maxTimed = 20, 100
	firstPage          = 10
)

// candidate is all that the gates ask of a warmed version. Tests put their own in place of a serve.Process.
type candidate interface {
	Search(context.Context, index.Request) (index.Result, error)
	Samples(ctx context.Context, n int) ([]index.Sample, error)
	Queries(ctx context.Context, n int) ([]string, error)
	Memory(context.Context) (int64, error)
}

// runGates measures a candidate for each gate. An error means that the candidate did not answer.
func (b *build) runGates(ctx context.Context, c candidate) ([]journal.Verdict, error) {
	limits := b.config.Gates
	verdicts := []journal.Verdict{b.quarantinedGate()}
	for _, gate := range []func() (journal.Verdict, error){
		func() (journal.Verdict, error) { return b.lostGate(ctx) },
		func() (journal.Verdict, error) { return b.titlesGate(ctx, c) },
		func() (journal.Verdict, error) { return queriesGate(ctx, c, b.config) },
		func() (journal.Verdict, error) {
			return latencyGate(ctx, b.timed(c), b.plan.Pages, limits.MaxLatency.Duration)
		},
	} {
		v, err := gate()
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, v)
	}
	// Memory comes last, when the queries have touched what visitors will.
	memory, err := b.memoryGate(ctx, c)
	if err != nil {
		return nil, err
	}
	return append(verdicts, memory, b.roomGate(ctx)), nil
}

func (b *build) titlesGate(ctx context.Context, c candidate) (journal.Verdict, error) {
	samples, err := c.Samples(ctx, sampledTitles)
	var unfound []string
	for i := 0; i < len(samples) && err == nil; i++ {
		var found bool
		if found, err = findsByTitle(ctx, c, samples[i]); !found {
			unfound = append(unfound, samples[i].URL)
		}
	}
	if err == nil {
		unfound, err = b.missingWithoutReason(unfound) // a page may be removed while the gates run
	}
	return index.JudgeTitles(unfound, len(samples)), err
}

// findsByTitle searches as a visitor would and then, since a title like "Index" is in many pages, among titles alone.
func findsByTitle(ctx context.Context, c candidate, sample index.Sample) (bool, error) {
	phrase := `intitle:"` + strings.NewReplacer(`"`, " ", "“", " ", "”", " ", "„", " ").Replace(sample.Title) + `"`
	for _, request := range []index.Request{{Query: sample.Title, Limit: firstPage}, {Query: phrase, Limit: index.MaxLimit}} {
		if urls, err := results(ctx, c, request); err != nil || slices.Contains(urls, sample.URL) {
			return err == nil, err
		}
	}
	return false, nil
}

// queriesGate searches the collections that a visitor would. It takes no synonyms or pins, which would hide a fault of the index.
func queriesGate(ctx context.Context, c candidate, cfg config.Config) (journal.Verdict, error) {
	scope := &index.Curation{DefaultCollections: cfg.Search.Defaults()}
	var absent []string
	expected := 0
	for _, q := range cfg.Gates.Queries {
		urls, err := results(ctx, c, index.Request{Query: q.Query, Limit: firstPage, Curation: scope})
		if err != nil {
			return journal.Verdict{}, err
		}
		for _, typed := range q.URLs {
			expected++
			if url, err := weburl.CompletePage(typed); err != nil || !slices.Contains(urls, url) {
				absent = append(absent, fmt.Sprintf("%s (for %q)", typed, q.Query))
			}
		}
	}
	return index.JudgeQueries(absent, expected), nil
}

// results returns the URLs that a search finds. A query past a limit finds none.
func results(ctx context.Context, c candidate, request index.Request) (urls []string, err error) {
	request.NoSnippets = true
	result, err := c.Search(ctx, request)
	if _, past := errors.AsType[*index.LimitError](err); past {
		return nil, nil
	}
	for _, hit := range result.Hits {
		urls = append(urls, hit.URL)
	}
	return urls, err
}

// timed returns the candidate as its latency is measured. A slow embedding server is no fault of a version.
func (b *build) timed(c candidate) candidate {
	if b.model != nil && b.model.URL != "" {
		return wordsOnly{c}
	}
	return c
}

type wordsOnly struct{ candidate }

func (c wordsOnly) Search(ctx context.Context, r index.Request) (index.Result, error) {
	r.WordsOnly = true
	return c.candidate.Search(ctx, r)
}

// latencyGate gives each query its best time of several rounds. A busy moment passes; a slow version is slow every time.
func latencyGate(ctx context.Context, c candidate, pages int, limit time.Duration) (journal.Verdict, error) {
	queries, err := c.Queries(ctx, min(max(pages, minTimed), maxTimed))
	if err != nil {
		return journal.Verdict{}, err
	}
	best := make([]time.Duration, len(queries))
	var v journal.Verdict
	for round, pause := range []time.Duration{0, 0, 500 * time.Millisecond, 2 * time.Second} {
		if err := timeutil.Sleep(ctx, pause); err != nil {
			return v, err
		}
		for i, query := range queries {
			if round > 0 && best[i] <= limit {
				continue
			}
			took, err := timeQuery(ctx, c, query, max(5*limit, time.Second))
			if err != nil {
				return v, err
			}
			if round == 0 || took < best[i] {
				best[i] = took
			}
		}
		if v = index.JudgeLatency(best, limit); v.Passed {
			break
		}
	}
	return v, nil
}

// timeQuery stops a query at cutOff, which then counts as its time.
func timeQuery(ctx context.Context, c candidate, query string, cutOff time.Duration) (time.Duration, error) {
	brief, cancel := context.WithTimeout(ctx, cutOff)
	defer cancel()
	began := time.Now()
	_, err := c.Search(brief, index.Request{Query: query, Limit: firstPage})
	if _, past := errors.AsType[*index.LimitError](err); past || brief.Err() != nil {
		err = ctx.Err()
	}
	return time.Since(began), err
}
