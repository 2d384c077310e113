package segment

import (
	"context"
	"errors"
	"io"

	"golang.org/x/sync/errgroup"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/wire"
	"freshet/index/score"
)

// formMerger writes a segment's forms in order.
type formMerger struct {
	positions io.Writer
	directory directoryWriter
	entry     entryWriter
	docs      []uint32
}

// mergeForms writes the files positions and stems from the runs of a segment's batches.
func mergeForms(ctx context.Context, pages *Pages, averages score.Averages, runs []savedRun, positions, stems io.Writer) error {
	const perSend = 256
	toStem := make(chan []writtenForm, 4) // to another core, since stemming is half of the work
	var stemming errgroup.Group
	stemming.Go(func() error { return writeStems(stems, pages, toStem) })

	m := formMerger{positions: positions, entry: entryWriter{averages: averages, lengths: pages.Lengths}}
	var forms []writtenForm
	err := merge(ctx, runs, func(field document.Field, form []byte, at []*run) error {
		if field != document.Text {
			return nil
		}
		written, err := m.write(string(form), at)
		if forms = append(forms, written); len(forms) == perSend {
			toStem <- forms
			forms = make([]writtenForm, 0, perSend)
		}
		return err
	})
	toStem <- forms
	close(toStem)
	if err == nil {
		_, err = positions.Write(m.directory.finish())
	}
	return errors.Join(err, stemming.Wait())
}

// write writes a form's entry.
func (m *formMerger) write(form string, runs []*run) (writtenForm, error) {
	f := writtenForm{form: form}
	for _, r := range runs {
		m.docs = readDocs(m.docs[:0], &r.rest, r.firstDoc)
		m.entry.add(m.docs, wire.Reader(r.rest.Bytes()), r.rest.Bytes())
		f.pages, f.languages = f.pages+len(m.docs), f.languages|analysis.Languages(r.rest.Int())
		for len(r.rest) > 0 {
			w := writtenIn{Writing: document.Writing{Humps: analysis.Joints(r.rest.Int()), Accented: string(r.rest.Bytes()), Plain: r.rest.Int() == 1}}
			if last := len(f.writings) - 1; last >= 0 && f.writings[last].Writing == w.Writing { // the usual case
				w, f.writings = f.writings[last], f.writings[:last]
			}
			w.docs = readDocs(w.docs, &r.rest, r.firstDoc)
			f.writings = append(f.writings, w)
		}
	}
	size, err := m.entry.writeTo(m.positions)
	m.directory.add(form, size)
	return f, err
}
