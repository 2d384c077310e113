package part

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/document"
	api "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	zapx "github.com/blevesearch/zapx/v17"
	"golang.org/x/sys/unix"
)

var zap = &zapx.ZapPlugin{}

// segmentPath is where Bleve's builder puts the one segment of an index.
func segmentPath(dir string) string { return filepath.Join(dir, "store", "000000000002.zap") }

// documents holds analysed pages as Bleve's segment writer takes them.
type documents struct {
	all []api.Document
	// The writer reads only the count of a TokenFreq, so one of each serves all terms.
	frequencies map[int]*api.TokenFreq
}

// field is a Bleve field that has been analysed already.
type field struct {
	document.Field
	length int
	terms  api.TokenFrequencies
}

func (f field) AnalyzedLength() int                            { return f.length }
func (f field) AnalyzedTokenFrequencies() api.TokenFrequencies { return f.terms }

func (d *documents) add(s *Source, held []*term, lengths Lengths) {
	doc := document.NewDocument(s.URL)
	doc.AddIDField()
	doc.Fields[0].Analyze()
	newField := func(f Field, length, terms int) api.TokenFrequencies {
		added := field{document.NewTextFieldWithIndexingOptions(f.String(), nil, nil, api.IndexField), length, make(api.TokenFrequencies, terms)}
		doc.AddField(added)
		return added.terms
	}
	for f := range numScored {
		terms := newField(f, int(lengths[f]), min(len(held), int(lengths[f])))
		for _, t := range held {
			if t.counts[f] > 0 {
				terms[t.form] = d.frequency(int(t.counts[f]))
			}
		}
	}
	whole := map[Field]map[string]int{Names: nil, Links: nil}
	if !s.Control {
		whole[Names], whole[Links] = names(s), linkTerms(s)
	}
	for f, counts := range whole {
		terms := newField(f, len(counts), len(counts))
		for text, count := range counts {
			terms[text] = d.frequency(count)
		}
	}
	d.all = append(d.all, doc)
}

func (d *documents) frequency(count int) *api.TokenFreq {
	f := d.frequencies[count]
	if f == nil {
		if d.frequencies == nil {
			d.frequencies = map[int]*api.TokenFreq{}
		}
		f = &api.TokenFreq{}
		f.SetFrequency(count)
		d.frequencies[count] = f
	}
	return f
}

func (d *documents) segment() (segment.UnpersistedSegment, error) {
	s, _, err := zap.New(d.all)
	if err != nil {
		return nil, err
	}
	return s.(segment.UnpersistedSegment), nil
}

// writeBleve merges segment files, in order, into a Bleve index. Bleve's own builder works on one
// thread and shuffles the pages, so it only lays out an index around a placeholder, whose segment ours replaces.
func writeBleve(dir, scratch string, paths []string, cancel chan struct{}) (err error) {
	mapping := bleve.NewIndexMapping()
	mapping.DefaultField = Text.String()
	builder, err := bleve.NewBuilder(dir, mapping, map[string]any{"buildPathPrefix": scratch})
	if err != nil {
		return err
	}
	if err := errors.Join(builder.Index("placeholder", struct{}{}), builder.Close()); err != nil {
		return err
	}
	if len(paths) == 1 {
		return os.Rename(paths[0], segmentPath(dir))
	}
	var segments []segment.Segment
	defer func() {
		for _, s := range segments {
			err = errors.Join(err, s.Close())
		}
	}()
	for _, path := range paths {
		s, err := zap.Open(path)
		if err != nil {
			return err
		}
		segments = append(segments, s)
	}
	if err := os.Remove(segmentPath(dir)); err != nil {
		return err
	}
	defer keepUnloading(segments)()
	_, _, err = zap.Merge(segments, make([]*roaring.Bitmap, len(segments)), segmentPath(dir), cancel, nil)
	return err
}

// keepUnloading hands the segments' mapped memory back to the system's file cache until stop is called.
// A merge reads each byte once, and would otherwise end with all its input resident.
func keepUnloading(segments []segment.Segment) (stop func()) {
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(time.Second); ; {
			select {
			case done <- struct{}{}:
				return
			case <-tick:
				for _, s := range segments {
					_ = unix.Madvise(s.(*zapx.Segment).Data(), unix.MADV_DONTNEED) // only advice
				}
			}
		}
	}()
	return func() { <-done }
}
