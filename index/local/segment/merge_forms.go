package segment

import (
	"context"
	"errors"
	"io"

	"github.com/blevesearch/vellum"
	"golang.org/x/sync/errgroup"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/indexfile"
	"freshet/index/internal/wire"
	"freshet/index/score"
)

// formFiles is where mergeForms writes.
type formFiles struct{ positions, lexicon, stems io.Writer }

// formMerger writes a segment's forms in order.
type formMerger struct {
	positions io.Writer
	offset    int // in positions
	lexicon   *vellum.Builder
	// toStem takes the forms to another core, since stemming them is half of the work.
	toStem chan<- formSpellings

	// The rest is about the current form.
	form      formWriter
	spellings map[string]analysis.Languages
	humps     analysis.Joints
}

// mergeForms writes the files positions, lexicon and stems from the runs of a segment's batches.
func mergeForms(ctx context.Context, pages *Pages, averages score.Averages, runs []savedRun, out formFiles) (err error) {
	toStem := make(chan formSpellings, 1024)
	m := formMerger{positions: out.positions, toStem: toStem}
	m.form.averages, m.form.lengths = averages, pages.Lengths
	if m.lexicon, err = vellum.New(out.lexicon, indexfile.FSTOptions); err != nil {
		return err
	}
	var stemming errgroup.Group
	stemming.Go(func() error { return writeStems(out.stems, pages, toStem) })
	err = merge(ctx, runs, func(field document.Field, form []byte, at []*run) error {
		if field != document.Text {
			return nil
		}
		return m.write(form, at)
	})
	close(toStem)
	return errors.Join(err, m.lexicon.Close(), stemming.Wait())
}

// write writes a form's records, and notes its stems.
func (m *formMerger) write(form []byte, runs []*run) error {
	m.spellings, m.humps = map[string]analysis.Languages{}, 0
	for _, r := range runs {
		m.gather(r)
	}
	m.toStem <- formSpellings{string(form), m.spellings, m.humps, len(m.form.impacts)}
	data, entry := m.form.finish()
	at := m.offset + entry
	n, err := m.positions.Write(data)
	if err != nil {
		return err
	}
	m.offset += n
	return m.lexicon.Insert(form, uint64(at))
}

func (m *formMerger) gather(r *run) {
	var e entry
	entries, gaps := wire.Reader(r.rest.Bytes()), r.rest.Bytes()
	for doc := r.firstDoc; len(entries) > 0; gaps = gaps[e.size:] {
		doc += entries.Int()
		e.read(&entries)
		m.form.add(uint32(doc), &e, gaps[:e.size])
	}
	m.humps |= analysis.Joints(r.rest.Int())
	for len(r.rest) > 0 {
		spelling, languages := r.rest.Bytes(), analysis.Languages(r.rest.Int())
		if known := m.spellings[string(spelling)]; languages&^known != 0 { // most runs bring nothing new
			m.spellings[string(spelling)] = known | languages
		}
	}
}
