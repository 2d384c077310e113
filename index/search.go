package index

import (
	"cmp"
	"context"
	"time"

	"freshet/index/internal/engine"
	"freshet/index/query"
)

const (
	// fewMatches is the number of full matches below which partial ones follow. It does not depend
	// on the request's limit, so that every page of results is cut from the same list.
	fewMatches = 10
	// maxDuration stops a search whose caller set no earlier deadline.
	maxDuration = 10 * time.Second
)

var orders = map[Sort]engine.Order{ByRelevance: engine.ByScore, ByDate: engine.ByPublished, ByNews: engine.BySearchable}

// Search answers a request. Past a limit it returns a *LimitError.
func (v *Version) Search(ctx context.Context, r Request) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	result, err := read(v, r.Hidden, func(index reader) (Result, error) {
		if len(r.CopiesOf) > 0 {
			return index.copies(ctx, r.CopiesOf)
		}
		r.ReaderLanguage = index.preferredLanguage(r)
		if r.Sort != ByNews { // a tracker must mean the same whatever the index holds
			var err error
			if r, err = index.readOptions(ctx, r); err != nil {
				return Result{}, err
			}
		}
		if r.Correct {
			return index.searchOrCorrect(ctx, r)
		}
		return index.search(ctx, r)
	})
	if err != nil {
		return Result{Hits: []Hit{}}, err
	}
	return result, nil
}

func (index reader) search(ctx context.Context, r Request) (result Result, err error) {
	clauses, err := r.parse()
	if err != nil {
		return Result{}, err
	}
	q, err := index.interpret(ctx, r, clauses)
	if err != nil {
		return Result{}, err
	}
	r.NoControls = r.NoControls || q.guess != "" // only a word that was typed finds a control page
	if r.Spread = r.Spread && r.Sort == ByRelevance; r.Spread {
		summary, err := index.Summary(ctx)
		if err != nil {
			return Result{}, err
		}
		r.Spread = len(summary.Counts.Sites) > 1 // or else the search for another site would read every hit
	}
	completed := r // a section is also found by how its name is written
	completed.Query = cmp.Or(q.guess, r.Query)
	completed.command = commandOf(completed.Query, r.stripped)
	f := finder{index: index, r: completed, typed: r.Query, clauses: q.clauses}
	defer f.close()
	if err := f.findAndBlend(ctx, &result); err != nil {
		return Result{}, err
	}
	q.clauses = f.clauses
	if result.Hits, err = index.hitsOf(ctx, f.top, q, completed); err != nil {
		return Result{}, err
	}
	if r.Counts && query.NamesCollection(clauses) {
		if result.Counts.Collections, err = index.countCollections(ctx, r); err != nil {
			return Result{}, err
		}
	}
	if r.Curation != nil {
		result.DefaultCollections = r.Curation.DefaultCollections
	}
	result.ReadAsWords, result.Excluded = query.ReadAsWords(r.Query), excluded(r.Query)
	// A caller that wants no total gets no correction, nor does one that wants no snippets if there are hits.
	if empty := result.ByWords() == 0; !r.NoTotal && (empty || r.Correct || !r.NoSnippets) {
		result.Correction, err = index.correction(ctx, r, f.loose, q, result)
	}
	return result, err
}

func (index reader) engineQuery(r Request, clauses query.All) engine.Query {
	q := engine.Query{
		Clauses: clauses, IgnoreAnchors: index.ignoreAnchors, Order: orders[r.Sort],
		// Control pages are in no count, so under a filter they would make the list longer than the count that led to it.
		Controls: !r.NoControls && r.Filter == "" && r.Sort != ByNews,
		Depth:    max(r.Offset+r.Limit, fewMatches, r.rerankDepth()), Total: r.Counts || !r.NoTotal, Counts: r.Counts, Explain: r.Explain,
	}
	if r.Spread {
		q.Depth = max(q.Depth, spreadDepth)
	}
	return q
}
