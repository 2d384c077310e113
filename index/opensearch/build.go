package opensearch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/duplicate"
	"freshet/index/internal/engine"
	"freshet/index/opensearch/client"
	"freshet/index/score"
)

const (
	// senders is how many batches are analyzed and sent at a time, each with one bulk request under way.
	senders = 4
	// bulkBytes is the size at which a bulk request is sent.
	bulkBytes = 4 << 20
	// Compacting takes up to a minute, which is worth it only for at least minCompacted batches.
	minCompacted = 4
)

// Build makes an index of the pages, and drops it again if that fails. It returns the language of each page.
// It reads each batch twice, since a document needs its group and the average lengths, which depend on all pages.
// textOf returns the text of a page by its URL.
func Build(ctx context.Context, c *client.Client, name string, layout Layout, batches []document.Batch, textOf func(url string) (string, error)) ([]analysis.Language, error) {
	s, err := surveyPages(ctx, batches, textOf)
	if err != nil {
		return nil, err
	}
	if err := create(ctx, c, name, layout, s, batches); err != nil {
		// If this fails too, the releaser drops the leftover index later.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		_ = c.Drop(ctx, name)
		return nil, err
	}
	return s.languages, nil
}

// survey is what the first reading of the pages finds out.
type survey struct {
	metadata
	groups    [][]int64 // of each page of each batch
	languages []analysis.Language
}

func surveyPages(ctx context.Context, batches []document.Batch, textOf func(string) (string, error)) (s survey, err error) {
	analyzed := make([][]document.Doc, len(batches))
	err = inParallel(ctx, batches, func(ctx context.Context, i int) error {
		analyzer := document.NewAnalyzer()
		for source, err := range batches[i] {
			if err := errors.Join(err, ctx.Err()); err != nil {
				return err
			}
			analyzer.Reset()
			analyzed[i] = append(analyzed[i], analyzer.Add(source))
		}
		return nil
	})
	docs := slices.Concat(analyzed...)
	joined := duplicate.NewGroups(len(docs), func(n uint32) duplicate.Page { return docs[n].Duplicate() }, func(n uint32) string {
		text, unread := textOf(docs[n].URL)
		err = errors.Join(err, unread)
		return text
	})
	var totals score.Totals
	s.groups = make([][]int64, len(batches))
	for i := 0; i < len(batches) && err == nil; i++ {
		for range analyzed[i] {
			n := len(s.languages)
			first := &docs[joined.Join(uint32(n))]
			s.groups[i], s.languages = append(s.groups[i], ownGroup(first.URL, first.Revision)), append(s.languages, docs[n].AnalyzedAs)
			totals.AddPage(docs[n].Lengths)
		}
		analyzed[i], err = nil, errors.Join(err, ctx.Err())
	}
	s.metadata = metadata{Format: engine.Format, Pages: len(docs), Averages: totals.Averages()}
	return s, err
}

func create(ctx context.Context, c *client.Client, name string, layout Layout, s survey, batches []document.Batch) error {
	about, err := json.Marshal(s.metadata)
	if err != nil {
		return err
	}
	if err := c.Create(ctx, name, layout.settings(s.Averages), mappings(), about); err != nil {
		return err
	}
	// With the replicas started, the loss of a node loses nothing that was sent.
	c.AwaitCopies(ctx, name)
	err = inParallel(ctx, batches, func(ctx context.Context, i int) error {
		e, next, size := newEncoder(s.Averages), 0, 0
		var items []client.Item
		for source, err := range batches[i] {
			if err != nil {
				return err
			}
			item, err := e.document(source, built, s.groups[i][next])
			if err != nil {
				return err
			}
			if next, items, size = next+1, append(items, item), size+len(item.Source); size >= bulkBytes {
				if err := c.Load(ctx, name, items); err != nil {
					return err
				}
				items, size = nil, 0
			}
		}
		return c.Load(ctx, name, items)
	})
	if err != nil {
		return err
	}
	if len(batches) >= minCompacted {
		c.Compact(ctx, name)
	}
	if err := c.Refresh(ctx, name); err != nil {
		return err
	}
	held, err := count(ctx, c, name, everything)
	if err == nil && held[0] != s.Pages {
		return fmt.Errorf("the cluster took %d pages and holds %d", s.Pages, held[0])
	}
	return err
}

func inParallel(ctx context.Context, batches []document.Batch, work func(ctx context.Context, batch int) error) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(senders)
	for i := range batches {
		g.Go(func() error { return work(ctx, i) })
	}
	return g.Wait()
}
