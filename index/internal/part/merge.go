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

// inverted is where mergeRuns writes.
type inverted struct{ segment, positions, lexicon, stems io.Writer }

// merger writes a part's terms in order.
type merger struct {
	out     inverted
	lengths []Lengths // by page
	segment *zapfile.Writer
	lexicon *vellum.Builder
	offset  int // in the positions file
	stems   []analysis.Stem

	// Of the term at hand.
	byField   [numScored]zapfile.Postings
	form      formWriter
	spellings map[string]analysis.Languages
}

// mergeRuns inverts a part from the runs of its batches, and returns the closed writer of its segment.
// A word is stemmed here, once in each language, however many pages hold it.
func mergeRuns(ctx context.Context, docs []Doc, averages Averages, runs []*run, out inverted) (*zapfile.Writer, error) {
	m, err := newMerger(docs, averages, out)
	for _, r := range runs {
		err = errors.Join(err, r.next())
	}
	for leaders := leading(nil, runs); len(leaders) > 0 && err == nil; leaders = leading(leaders[:0], runs) {
		err = errors.Join(ctx.Err(), m.writeTerm(leaders))
		for _, r := range leaders {
			err = errors.Join(err, r.next())
		}
	}
	if err != nil {
		return nil, err
	}
	return m.segment, errors.Join(m.segment.Close(), m.lexicon.Close(), writeKeys(out.stems, m.stems))
}

func newMerger(docs []Doc, averages Averages, out inverted) (_ *merger, err error) {
	m := &merger{out: out, spellings: map[string]analysis.Languages{}}
	var urls, fields []string
	for i := range docs {
		urls, m.lengths = append(urls, docs[i].URL), append(m.lengths, docs[i].Lengths)
	}
	m.form.norms = norms{m.lengths, averages}
	for f := range numFields {
		fields = append(fields, f.String())
	}
	if m.segment, err = zapfile.NewWriter(out.segment, urls, fields); err != nil {
		return nil, err
	}
	m.lexicon, err = vellum.New(out.lexicon, zapfile.FSTOptions)
	return m, err
}

// writeTerm writes the term at which some runs stand.
func (m *merger) writeTerm(runs []*run) error {
	field, term := Field(runs[0].key[0]), runs[0].key[1:]
	for f := range m.byField {
		m.byField[f].Reset()
	}
	for _, r := range runs {
		m.gather(r, field)
	}
	if field != Text {
		m.segment.Add(int(field), term, &m.byField[Text])
		return nil
	}
	for f := range m.byField {
		m.segment.Add(f, term, &m.byField[f])
	}
	return m.writeForm(term, runs)
}

func (m *merger) gather(r *run, field Field) {
	var e entry
	var gaps []byte
	rest := wire.Reader(r.rest.Bytes())
	if field == Text {
		gaps = r.rest.Bytes()
	}
	for doc := r.firstDoc; len(rest) > 0; {
		doc += rest.Int()
		if more := e.read(&rest); field != Text {
			m.byField[Text].Add(uint32(doc), e.counts[Text], 1)
		} else if !more {
			m.byField[Text].Add(uint32(doc), e.counts[Text], m.lengths[doc][Text])
		} else {
			for f, count := range e.counts {
				if count > 0 {
					m.byField[f].Add(uint32(doc), count, m.lengths[doc][f])
				}
			}
		}
		if field == Text {
			m.form.add(uint32(doc), &e.counts, gaps[:e.size])
			gaps = gaps[e.size:]
		}
	}
}

// writeForm writes a form's records, and notes its stems.
func (m *merger) writeForm(form []byte, runs []*run) error {
	clear(m.spellings)
	for _, r := range runs {
		for len(r.rest) > 0 {
			spelling := string(r.rest.Bytes())
			m.spellings[spelling] |= analysis.Languages(r.rest.Int())
		}
	}
	m.stems = appendStemKeys(m.stems, string(form), m.spellings)
	data, entry := m.form.finish()
	at := m.offset + entry
	n, err := m.out.positions.Write(data)
	m.offset += n
	return errors.Join(err, m.lexicon.Insert(form, uint64(at)))
}
