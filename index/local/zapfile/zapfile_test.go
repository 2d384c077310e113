package zapfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	zapx "github.com/blevesearch/zapx/v17"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(s segment.Segment, field, term string, from uint64) (p Postings) {
	postings := must(must(s.Dictionary(field)).PostingsList([]byte(term), nil, nil)).Iterator(true, true, true, nil)
	for posting := must(postings.Advance(from)); posting != nil; posting = must(postings.Next()) {
		p.Add(uint32(posting.Number()), uint32(posting.Frequency()), uint32(math.Round(math.Pow(posting.Norm(), -2))))
	}
	return p
}

func TestBleveReadsAndMergesWhatWasWritten(t *testing.T) {
	const docs = 70_000 // more than one container of a bitmap
	random, ids := rand.New(rand.NewPCG(1, 1)), make([]string, docs)
	for i := range ids {
		ids[i] = fmt.Sprintf("id%05d", i)
	}
	var file bytes.Buffer
	fields := []string{"title", "body"}
	w := must(NewWriter(&file, ids, append(fields, "unused")))
	var want []Postings
	for i, step := range []uint32{1, 2, 30, 68, 69, 1000, docs - 1, docs, docs, docs} {
		var p Postings
		for doc := uint32(docs-1) % step; doc < docs; doc += step {
			p.Add(doc, 1+uint32(i%2)*random.Uint32N(200), 1+random.Uint32N(500))
		}
		w.Add(i%2, fmt.Append(nil, i), &p)
		want = append(want, p)
	}
	path, plugin := filepath.Join(t.TempDir(), "zap"), &zapx.ZapPlugin{}
	if err := errors.Join(w.Close(), os.WriteFile(path, file.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	if end := file.Len() - 4; binary.BigEndian.Uint32(file.Bytes()[end:]) != crc32.ChecksumIEEE(file.Bytes()[:end]) {
		t.Error("the checksum is wrong")
	}
	opened := must(plugin.Open(path))
	if _, _, err := plugin.Merge([]segment.Segment{opened}, []*roaring.Bitmap{nil}, path+"2", nil, nil); err != nil {
		t.Fatal(err)
	}
	for name, s := range map[string]segment.Segment{"file": opened, "memory": must(w.Load(file.Bytes())), "merged": must(plugin.Open(path + "2"))} {
		for i, p := range want {
			half := len(p.Docs) / 2
			rest := Postings{p.Docs[half:], p.Counts[half:], p.Lengths[half:]}
			if field, term := fields[i%2], fmt.Sprint(i); !reflect.DeepEqual(read(s, field, term, 0), p) ||
				!reflect.DeepEqual(read(s, field, term, uint64(rest.Docs[0])), rest) || read(s, "unused", term, 0).Docs != nil {
				t.Errorf("%s: term %d reads otherwise than it was written", name, i)
			}
		}
		if id := must(s.DocID(321)); string(id) != ids[321] || !must(s.DocNumbers(ids[77:78])).Contains(77) || s.Close() != nil {
			t.Errorf("%s: document 321 is %q", name, id)
		}
	}
}
