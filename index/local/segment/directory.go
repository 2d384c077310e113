package segment

import (
	"bytes"
	"errors"
	"sort"

	"github.com/cespare/xxhash/v2"

	"freshet/index/internal/wire"
)

// directory finds the entry of a form in the positions file, which it ends. It takes three bytes a form, since it is no
// second dictionary: it is asked only about the forms that Bleve has, and needs just enough to tell those apart.
//
//	groups  of neighbouring forms: the first; a tag for each; where the first's entry starts; the size of each entry
//	index   for each group: the sortKey of its first form, and where it starts among the groups, in eight and four bytes
//	footer  where the groups and the index start in the file, in eight bytes each
//
// A tag is one byte of a form's hash. A group ends before a tag would come twice, which is after about twenty forms.
type directory struct{ groups, index []byte }

const directoryRow, directoryFooter = 12, 16

func tagOf(form string) byte { return byte(xxhash.Sum64String(form)) }

type directoryWriter struct {
	directory
	entries int // their bytes so far
	// These are of the open group.
	tags, numbers []byte
}

// add takes the next form, and the size of its entry.
func (w *directoryWriter) add(form string, size int) {
	tag := tagOf(form)
	if bytes.IndexByte(w.tags, tag) >= 0 {
		w.closeGroup()
	}
	if len(w.tags) == 0 {
		w.index = little.AppendUint32(little.AppendUint64(w.index, sortKey(form)), uint32(len(w.groups)))
		w.groups, w.numbers = wire.AppendBytes(w.groups, form), wire.AppendInt(w.numbers, w.entries)
	}
	w.tags, w.numbers, w.entries = append(w.tags, tag), wire.AppendInt(w.numbers, size), w.entries+size
}

func (w *directoryWriter) closeGroup() {
	w.groups = append(wire.AppendBytes(w.groups, w.tags), w.numbers...)
	w.tags, w.numbers = w.tags[:0], w.numbers[:0]
}

func (w *directoryWriter) finish() []byte {
	w.closeGroup()
	index := w.entries + len(w.groups)
	return little.AppendUint64(little.AppendUint64(append(w.groups, w.index...), uint64(w.entries)), uint64(index))
}

var errDamagedPositions = errors.New("its positions do not fit its postings")

func loadDirectory(file []byte) (directory, error) {
	end := len(file) - directoryFooter
	if end < 0 {
		return directory{}, errDamagedPositions
	}
	groups, index := little.Uint64(file[end:]), little.Uint64(file[end+8:])
	if groups > index || index > uint64(end) {
		return directory{}, errDamagedPositions
	}
	return directory{file[groups:index], file[index:end]}, nil
}

// find returns where the entry of a form starts. The segment must hold the form.
func (d *directory) find(form string) (offset int, err error) {
	group := func(i int) wire.Reader { return d.groups[little.Uint32(d.index[i*directoryRow+8:]):] }
	key := sortKey(form)
	after := sort.Search(len(d.index)/directoryRow, func(i int) bool {
		if first := little.Uint64(d.index[i*directoryRow:]); first != key {
			return first > key
		}
		r := group(i)
		return string(r.Bytes()) > form
	})
	if after == 0 {
		return 0, errDamagedPositions
	}
	r := group(after - 1)
	r.Bytes()
	before := bytes.IndexByte(r.Bytes(), tagOf(form))
	if before < 0 {
		return 0, errDamagedPositions
	}
	for range 1 + before {
		offset += r.Int()
	}
	return offset, nil
}
