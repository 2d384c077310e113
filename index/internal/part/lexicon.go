package part

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/blevesearch/vellum"

	"freshet/index/internal/analysis"
	"freshet/index/internal/wire"
)

// spellingKey stands in the stems file where a language's code would.
const spellingKey = "="

func stemKey(code, stem string) string { return code + "\x00" + stem + "\x00" }

// writeRun writes the batch's terms in order. Each is a record of its form, its positions
// and its spellings with their languages.
func (b *batch) writeRun(w io.Writer) error {
	var record, framed []byte
	for _, form := range slices.Sorted(maps.Keys(b.terms)) {
		t := b.terms[form]
		record = wire.AppendBytes(wire.AppendBytes(record[:0], form), t.positions)
		for _, s := range t.spellings {
			record = wire.AppendInt(wire.AppendBytes(record, analysis.Spelling(s.written)), int(s.languages))
		}
		framed = wire.AppendBytes(framed[:0], record)
		if _, err := w.Write(framed); err != nil {
			return err
		}
	}
	return nil
}

// run reads what writeRun wrote.
type run struct {
	r      *bufio.Reader
	buffer []byte
	form   []byte // nil at the end
	rest   wire.Reader
}

func (r *run) next() error {
	size, err := binary.ReadUvarint(r.r)
	if r.form = nil; errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	r.buffer = slices.Grow(r.buffer[:0], int(size))[:size]
	if _, err := io.ReadFull(r.r, r.buffer); err != nil {
		return err
	}
	r.rest = r.buffer
	r.form = r.rest.Bytes()
	return nil
}

// mergeRuns writes a part's positions, lexicon and stems from the runs of its batches.
// A word is stemmed here, once in each language, however many pages hold it.
func mergeRuns(ctx context.Context, sources []io.Reader, positions, lexicon, stems io.Writer) error {
	runs := make([]run, len(sources))
	for i, source := range sources {
		runs[i].r = bufio.NewReader(source)
		if err := runs[i].next(); err != nil {
			return err
		}
	}
	forms, err := vellum.New(lexicon, nil)
	if err != nil {
		return err
	}
	var keys []string
	spellings, offset := map[string]analysis.Languages{}, 0
	for form := leastForm(runs); form != nil; form = leastForm(runs) {
		if err := errors.Join(ctx.Err(), forms.Insert(form, uint64(offset))); err != nil {
			return err
		}
		for i := range runs {
			r := &runs[i]
			if !bytes.Equal(r.form, form) {
				continue
			}
			n, err := positions.Write(r.rest.Bytes())
			for offset += n; len(r.rest) > 0; {
				spelling := string(r.rest.Bytes())
				spellings[spelling] |= analysis.Languages(r.rest.Int())
			}
			if err := errors.Join(err, r.next()); err != nil {
				return err
			}
		}
		keys = appendStemKeys(keys, string(form), spellings)
		clear(spellings)
	}
	return errors.Join(forms.Close(), writeKeys(stems, keys))
}

func leastForm(runs []run) (least []byte) {
	for i := range runs {
		if form := runs[i].form; form != nil && (least == nil || bytes.Compare(form, least) < 0) {
			least = form
		}
	}
	return bytes.Clone(least)
}

func appendStemKeys(keys []string, form string, spellings map[string]analysis.Languages) []string {
	_, plain := spellings[form]
	for spelling, languages := range spellings {
		if !plain {
			keys = append(keys, stemKey(spellingKey, form)+spelling)
		}
		for language := range languages.All() {
			for _, stem := range language.Stems(spelling) {
				keys = append(keys, stemKey(language.Code(), stem)+form)
			}
		}
	}
	return keys
}

func writeKeys(w io.Writer, keys []string) error {
	fst, err := vellum.New(w, nil)
	if err != nil {
		return err
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if err := fst.Insert([]byte(key), 0); err != nil {
			return err
		}
	}
	return fst.Close()
}
