package peer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/bleve/v2/index/scorch"
	"github.com/blevesearch/bleve/v2/mapping"
	zapx "github.com/blevesearch/zapx/v17"

	"freshet/cmd/freshet-bench/internal/workload"
)

const batchPages = 1000

// StopWords returns the words that stock Bleve does not index.
func StopWords() (map[string]bool, error) {
	words := analysis.NewTokenMap()
	return words, words.LoadBytes(en.EnglishStopWords)
}

// IndexDefault indexes a file of plain pages with Bleve's default mapping.
func IndexDefault(pages, dir string) error {
	f, err := os.Open(pages)
	if err != nil {
		return err
	}
	defer f.Close()
	index, err := bleve.New(dir, bleve.NewIndexMapping())
	if err != nil {
		return err
	}
	return errors.Join(fill(index, f, func(p workload.Plain) workload.Plain { return p }), index.Close())
}

// IndexStatic indexes the pages for Serve, as lean as Bleve's highlighter allows: one searched field, in one segment.
func IndexStatic(ctx context.Context, pages io.Reader, dir string) error {
	index, err := bleve.New(dir, staticMapping())
	if err != nil {
		return err
	}
	err = fill(index, pages, func(p workload.Plain) workload.Plain {
		p.Text = p.Title + "\n" + p.Text
		return p
	})
	if err == nil {
		err = onScorch(index, func(s *scorch.Scorch) error { return s.ForceMerge(ctx, nil) })
	}
	return errors.Join(err, index.Close())
}

func staticMapping() mapping.IndexMapping {
	text := &mapping.FieldMapping{Type: "text", Analyzer: en.AnalyzerName, Index: true, Store: true, IncludeTermVectors: true}
	m := bleve.NewIndexMapping()
	m.DefaultField, m.DefaultMapping = "text", bleve.NewDocumentStaticMapping()
	m.DefaultMapping.AddFieldMappingsAt("text", text)
	m.DefaultMapping.AddFieldMappingsAt("title", &mapping.FieldMapping{Type: "text", Store: true})
	return m
}

func fill(index bleve.Index, pages io.Reader, document func(workload.Plain) workload.Plain) error {
	batch := index.NewBatch()
	err := workload.ReadPlain(pages, func(p workload.Plain) error {
		if err := batch.Index(p.URL, document(p)); err != nil || batch.Size() < batchPages {
			return err
		}
		defer batch.Reset()
		return index.Batch(batch)
	})
	if err != nil {
		return err
	}
	return index.Batch(batch)
}

// IndexSize returns the bytes of an index's live segments, less their stored fields.
func IndexSize(dir string) (size int64, err error) {
	index, err := openReadOnly(dir)
	if err != nil {
		return 0, err
	}
	defer index.Close()
	err = onScorch(index, func(s *scorch.Scorch) error {
		reader, err := s.Reader()
		if err != nil {
			return err
		}
		defer reader.Close()
		for _, live := range reader.(*scorch.IndexSnapshot).Segments() {
			segment := live.Segment().(*zapx.Segment)
			size += int64(len(segment.Data())) - int64(segment.StoredIndexOffset()) // the stored fields open the file
		}
		return nil
	})
	return size, err
}

func openReadOnly(dir string) (bleve.Index, error) {
	return bleve.OpenUsing(dir, map[string]any{"read_only": true, "bolt_timeout": "2s"})
}

func onScorch(index bleve.Index, do func(*scorch.Scorch) error) error {
	inner, err := index.Advanced()
	if err != nil {
		return fmt.Errorf("reach Bleve's segments: %w", err)
	}
	return do(inner.(*scorch.Scorch))
}
