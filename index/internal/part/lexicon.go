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
	"strings"

	"github.com/blevesearch/vellum"

	"freshet/index/internal/analysis"
	"freshet/index/internal/wire"
)

// fstOptions shrinks the table in which the builder looks for shared endings until it fits the processor's cache.
var fstOptions = &vellum.BuilderOpts{Encoder: 1, RegistryTableSize: 1024, RegistryMRUSize: 2}

// The starts of the keys in the stems file.
func stemKey(stem string) string     { return stem + "\x00" }
func spellingKey(form string) string { return "\x00" + form + "\x00" }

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
	forms, err := vellum.New(lexicon, fstOptions)
	if err != nil {
		return err
	}
	var keys []analysis.Stem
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

func appendStemKeys(keys []analysis.Stem, form string, spellings map[string]analysis.Languages) []analysis.Stem {
	_, plain := spellings[form]
	for spelling, languages := range spellings {
		if !plain {
			keys = append(keys, analysis.Stem{Text: spellingKey(form) + spelling})
		}
		for _, stem := range analysis.Stems(spelling, languages) {
			keys = append(keys, analysis.Stem{Text: stemKey(stem.Text) + form, Languages: stem.Languages})
		}
	}
	return keys
}

func writeKeys(w io.Writer, keys []analysis.Stem) error {
	fst, err := vellum.New(w, fstOptions)
	if err != nil {
		return err
	}
	slices.SortFunc(keys, func(a, b analysis.Stem) int { return strings.Compare(a.Text, b.Text) })
	for i, key := range keys {
		if i+1 < len(keys) && keys[i+1].Text == key.Text {
			keys[i+1].Languages |= key.Languages
		} else if err := fst.Insert([]byte(key.Text), uint64(key.Languages)); err != nil {
			return err
		}
	}
	return fst.Close()
}
