package part

import (
	"context"
	"errors"
	"io"

	"github.com/blevesearch/vellum"

	"freshet/index/internal/analysis"
	"freshet/index/internal/wire"
	"freshet/index/internal/zapfile"
)

// formFiles is where mergeForms writes.
type formFiles struct{ positions, lexicon, stems io.Writer }

// formMerger writes a part's forms in order.
type formMerger struct {
	positions io.Writer
	offset    int // in positions
	lexicon   *vellum.Builder
	stems     []analysis.Stem
	spoken    analysis.Languages
	common    int // how many pages make a form so

	// Of the form at hand.
	form      formWriter
	spellings map[string]analysis.Languages
}

// mergeForms writes all that a part keeps of its words beside the Bleve segment, from the runs of its batches.
// A word is stemmed here, once in each language, however many pages hold it.
func mergeForms(ctx context.Context, docs []Doc, averages Averages, runs []savedRun, out formFiles) (err error) {
	m := formMerger{positions: out.positions, spellings: map[string]analysis.Languages{}}
	m.common = 16 + len(docs)/2048
	for i := range docs {
		m.spoken |= docs[i].Grammar.Set()
	}
	m.form.norms = norms{lengthsOf(docs), averages}
	if m.lexicon, err = vellum.New(out.lexicon, zapfile.FSTOptions); err != nil {
		return err
	}
	err = merge(ctx, runs, func(field Field, form []byte, at []*run) error {
		if field != Text {
			return nil
		}
		return m.write(form, at)
	})
	if err != nil {
		return err
	}
	return errors.Join(m.lexicon.Close(), writeKeys(out.stems, m.stems))
}

// write writes a form's records, and notes its stems.
func (m *formMerger) write(form []byte, runs []*run) error {
	clear(m.spellings)
	for _, r := range runs {
		m.gather(r)
	}
	m.stems = appendStemKeys(m.stems, string(form), m.spellings)
	if len(m.form.levels) >= m.common {
		for spelling := range m.spellings {
			m.stems = appendKnownStems(m.stems, spelling, m.spoken)
		}
	}
	data, entry := m.form.finish()
	at := m.offset + entry
	n, err := m.positions.Write(data)
	m.offset += n
	return errors.Join(err, m.lexicon.Insert(form, uint64(at)))
}

func (m *formMerger) gather(r *run) {
	var e entry
	entries, gaps := wire.Reader(r.rest.Bytes()), r.rest.Bytes()
	for doc := r.firstDoc; len(entries) > 0; gaps = gaps[e.size:] {
		doc += entries.Int()
		e.read(&entries)
		m.form.add(uint32(doc), &e.counts, gaps[:e.size])
	}
	for len(r.rest) > 0 {
		spelling, languages := r.rest.Bytes(), analysis.Languages(r.rest.Int())
		if known := m.spellings[string(spelling)]; languages&^known != 0 { // most runs bring nothing new
			m.spellings[string(spelling)] = known | languages
		}
	}
}
