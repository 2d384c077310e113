package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"freshet/index/internal/duplicate"
	"freshet/index/internal/opensearch"
	"freshet/index/internal/part"
)

const (
	// senders is how many batches are analysed and sent at a time, each with one bulk request under way.
	senders = 4
	// bulkBytes is the size at which a bulk request is sent.
	bulkBytes = 4 << 20
	// minCompacted is the number of batches from which a smaller index is worth the wait for it.
	minCompacted = 4
)

// Build makes an index of the pages, and drops it again if that fails. It reads each batch twice,
// since a document holds what only all the pages tell. text returns that of a page by its URL.
func Build(ctx context.Context, c *opensearch.Client, name string, layout Layout, batches []part.Batch, text func(url string) (string, error)) error {
	groups, f, err := survey(ctx, batches, text)
	if err != nil {
		return err
	}
	about, err := json.Marshal(f)
	if err != nil {
		return err
	}
	if err = c.Create(ctx, name, layout.settings(f.Averages), mappings(), about); err == nil {
		err = fill(ctx, c, name, f, batches, groups)
	}
	if err != nil {
		// What cannot be dropped now is found by its name later.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		_ = c.Drop(ctx, name)
	}
	return err
}

// survey returns the group of each page of each batch, and the facts of them all.
func survey(ctx context.Context, batches []part.Batch, text func(string) (string, error)) ([][]int64, facts, error) {
	analysed := make([][]part.Doc, len(batches))
	err := inParallel(ctx, batches, func(ctx context.Context, i int) error {
		analyser := part.NewAnalyser()
		for source, err := range batches[i] {
			if err := errors.Join(err, ctx.Err()); err != nil {
				return err
			}
			analysed[i] = append(analysed[i], analyser.Doc(source))
		}
		return nil
	})
	docs, groups := slices.Concat(analysed...), make([][]int64, len(batches))
	var joined duplicate.Groups
	for i := 0; i < len(batches) && err == nil; i++ {
		for j := range analysed[i] {
			first := &docs[joined.Join(duplicate.Page{URL: analysed[i][j].URL, Print: &analysed[i][j].Print}, func(p duplicate.Page) string {
				t, unread := text(p.URL)
				err = errors.Join(err, unread)
				return t
			})]
			groups[i] = append(groups[i], ownGroup(first.URL, first.Revision))
		}
		analysed[i], err = nil, errors.Join(err, ctx.Err())
	}
	return groups, facts{Format: format, PartFormat: part.Format, Pages: len(docs), Averages: part.AveragesOf(docs)}, err
}

func fill(ctx context.Context, c *opensearch.Client, name string, f facts, batches []part.Batch, groups [][]int64) error {
	// With the replicas started, the loss of a node loses nothing that was sent.
	c.AwaitCopies(ctx, name)
	err := inParallel(ctx, batches, func(ctx context.Context, i int) error {
		s, next, size := newScribe(f.Averages), 0, 0
		var items []opensearch.Item
		for source, err := range batches[i] {
			if err != nil {
				return err
			}
			item, err := s.document(source, built, groups[i][next])
			if err != nil {
				return err
			}
			if next, items, size = next+1, append(items, item), size+len(item.Source); size >= bulkBytes {
				if err := c.Fill(ctx, name, items); err != nil {
					return err
				}
				items, size = nil, 0
			}
		}
		return c.Fill(ctx, name, items)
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
	if err == nil && held[0] != f.Pages {
		return fmt.Errorf("the cluster took %d pages and holds %d", f.Pages, held[0])
	}
	return err
}

func inParallel(ctx context.Context, batches []part.Batch, work func(ctx context.Context, batch int) error) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(senders)
	for i := range batches {
		g.Go(func() error { return work(ctx, i) })
	}
	return g.Wait()
}
