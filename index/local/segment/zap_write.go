package segment

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2"
	api "github.com/blevesearch/bleve_index_api"
	segapi "github.com/blevesearch/scorch_segment_api/v2"
	zapx "github.com/blevesearch/zapx/v17"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"freshet/index/internal/document"
	"freshet/index/internal/indexfile"
)

// zapLimits bounds what Bleve is given at a time.
type zapLimits struct {
	// postings is how many it inverts in memory, at about 100 bytes each, to make one piece of the segment.
	postings int
	// pieces is how many it merges, each of which is an open file.
	pieces int
	// released is how many bytes a merge writes before it gives back the memory of what it has read.
	released uint64
}

var defaultZapLimits = zapLimits{postings: 1 << 20, pieces: 256, released: 64 << 20}

// zapWorkers is how many pieces are made at once.
const zapWorkers = 2

// writeZap has Bleve make a segment of the runs' pages: first in pieces, which it then merges.
func writeZap(ctx context.Context, path, scratch string, runs []savedRun, limits zapLimits) error {
	made := 0
	newPath := func() string {
		made++
		return filepath.Join(scratch, strconv.Itoa(made)+".zap")
	}
	var pieces []string
	g, making := errgroup.WithContext(ctx)
	g.SetLimit(zapWorkers)
	for len(runs) > 0 {
		n, postings := 1, runs[0].postings
		for ; n < len(runs) && postings+runs[n].postings <= limits.postings; n++ {
			postings += runs[n].postings
		}
		piece, some := newPath(), runs[:n]
		runs, pieces = runs[n:], append(pieces, piece)
		g.Go(func() error { return writePiece(making, piece, some) })
	}
	if err := g.Wait(); err != nil {
		return err
	}
	// Merge beforehand only as many pieces as there are too many.
	for at := 0; len(pieces) > limits.pieces; at++ {
		if at+1 >= len(pieces) {
			at = 0
		}
		end, merged := min(at+limits.pieces, at+len(pieces)-limits.pieces+1, len(pieces)), newPath()
		if err := mergeZap(ctx, pieces[at:end], merged, limits); err != nil {
			return err
		}
		pieces = slices.Replace(pieces, at, end, merged)
	}
	return mergeZap(ctx, pieces, path, limits)
}

func writePiece(ctx context.Context, path string, runs []savedRun) error {
	piece, err := newZap(ctx, runs)
	if err != nil {
		return err
	}
	// Persist would sync the file, which is about to be deleted.
	err = indexfile.Write(path, func(w io.Writer) error {
		_, err := piece.(io.WriterTo).WriteTo(w)
		return err
	})
	return errors.Join(err, piece.Close())
}

// mergeZap merges the files of some segments into one, and deletes them.
func mergeZap(ctx context.Context, paths []string, into string, limits zapLimits) (err error) {
	var pieces []segapi.Segment
	defer func() {
		for i, piece := range pieces {
			err = errors.Join(err, piece.Close(), os.Remove(paths[i]))
		}
	}()
	for _, path := range paths {
		piece, err := zapPlugin.Open(path)
		if err != nil {
			return err
		}
		pieces = append(pieces, piece)
	}
	canceled := make(chan struct{})
	defer context.AfterFunc(ctx, func() { close(canceled) })()
	_, _, err = zapPlugin.Merge(pieces, make([]*roaring.Bitmap, len(pieces)), into, canceled, &releaser{pieces: pieces, period: limits.released})
	return errors.Join(err, ctx.Err())
}

// releaser unmaps, as a merge goes on, what it has read of its pieces, or the process would grow by their whole size.
type releaser struct {
	pieces          []segapi.Segment
	period, written uint64
}

func (r *releaser) ReportBytesWritten(n uint64) {
	if r.written += n; r.written < r.period {
		return
	}
	r.written = 0
	for _, piece := range r.pieces {
		// The mapping is read-only and shared, so nothing is lost, and a refusal costs only memory.
		_ = unix.Madvise(piece.(*zapx.Segment).Data(), unix.MADV_DONTNEED)
	}
}

// Bleve is given no frequencies, since the records have them. But it keeps a term that has
// one page in its dictionary alone, without a postings list, only if that has a frequency of 1.
var noFrequency, onlyPage = &api.TokenFreq{}, func() *api.TokenFreq {
	var once api.TokenFreq
	once.SetFrequency(1)
	return &once
}()

// Bleve would size a new segment's memory by the pages of the last, for a hundred more than it is given.
// After one long page, the overlay's next segment would hold on to hundreds of megabytes.
func init() { zapx.NewSegmentBufferNumResultsFactor = 0 }

// newZap has Bleve make a segment in memory of the pages of some neighbouring runs.
func newZap(ctx context.Context, runs []savedRun) (segapi.Segment, error) {
	type term struct {
		text      string
		frequency *api.TokenFreq
	}
	first, last := runs[0].firstDoc, runs[len(runs)-1]
	byPage := make([][document.NumFields][]uint32, int(last.firstDoc-first)+last.docs) // indexes of terms
	var terms []term
	var docs []uint32
	err := merge(ctx, runs, func(field document.Field, text []byte, at []*run) error {
		docs = docs[:0]
		for _, r := range at {
			docs = readDocs(docs, &r.rest, r.firstDoc-first)
		}
		for _, doc := range docs {
			byPage[doc][field] = append(byPage[doc][field], uint32(len(terms)))
		}
		if terms = append(terms, term{string(text), noFrequency}); len(docs) == 1 {
			terms[len(terms)-1].frequency = onlyPage
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	documents := make([]api.Document, len(byPage))
	for doc := range byPage {
		d := &zapDocument{}
		for i, f := range zapFields {
			d[i] = zapField{f.String(), api.IndexField | api.SkipFreqNorm, make(api.TokenFrequencies, len(byPage[doc][f]))}
			for _, t := range byPage[doc][f] {
				d[i].terms[terms[t].text] = terms[t].frequency
			}
		}
		documents[doc] = d
	}
	made, _, err := zapPlugin.New(documents)
	return made, err
}

// zapDocument is an analyzed page as Bleve takes it. It is known by its number, so its ID is empty.
type zapDocument [len(zapFields)]zapField

var emptyID = &zapField{name: "_id", options: api.StoreField}

func (d *zapDocument) VisitFields(visit api.FieldVisitor) {
	visit(emptyID)
	for i := range d {
		visit(&d[i])
	}
}

func (*zapDocument) ID() string                               { return "" }
func (*zapDocument) Size() int                                { return 0 }
func (*zapDocument) VisitComposite(api.CompositeFieldVisitor) {}
func (*zapDocument) HasComposite() bool                       { return false }
func (*zapDocument) NumPlainTextBytes() uint64                { return 0 }
func (*zapDocument) AddIDField()                              {}
func (*zapDocument) StoredFieldsBytes() uint64                { return 0 }
func (*zapDocument) Indexed() bool                            { return true }

type zapField struct {
	name    string
	options api.FieldIndexingOptions
	terms   api.TokenFrequencies
}

func (f *zapField) Name() string                                   { return f.name }
func (f *zapField) Options() api.FieldIndexingOptions              { return f.options }
func (f *zapField) AnalyzedTokenFrequencies() api.TokenFrequencies { return f.terms }
func (*zapField) AnalyzedLength() int                              { return 1 } // lengths are in the pages file, but Bleve needs one
func (*zapField) Value() []byte                                    { return nil }
func (*zapField) ArrayPositions() []uint64                         { return nil }
func (*zapField) EncodedFieldType() byte                           { return 't' }
func (*zapField) Analyze()                                         {}
func (*zapField) NumPlainTextBytes() uint64                        { return 0 }
