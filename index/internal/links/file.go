package links

import (
	"encoding/binary"
	"io"
	"path/filepath"
	"slices"

	"freshet/index/analysis"
	"freshet/index/internal/indexfile"
	"freshet/index/internal/wire"
)

// fileName is the file that says which pages each anchor comes from. It lies in the version's folder on either engine.
//
// It is an indexfile table with two kinds of record, and only has the anchors that add words to their targets.
// A target has no key. It is a URL, a language, OwnWords, and a count of anchors, each a text and its number of pages.
// A page has its URL for a key. It is a revision, a source, the offset of its target record plus one or else zero, and
// a count of the anchors that it uses, each the distance from the last target's offset and a place among that target's anchors.
const fileName = "anchors"

// Write saves what Removals needs into dir. languages has the one that each page was analyzed in.
func (g *Graph) Write(dir string, languages []analysis.Language) error {
	return indexfile.Write(filepath.Join(dir, fileName), func(out io.Writer) error {
		table := indexfile.NewTableWriter(out)
		var record []byte
		targets := make([]int, len(g.pages)) // offsets plus one
		for to, p := range g.pages {
			if !slices.ContainsFunc(g.anchors[to], func(a anchor) bool { return g.tracks(uint32(to), a) }) {
				continue
			}
			record = wire.AppendBytes(wire.AppendInt(wire.AppendBytes(record[:0], p.URL), int(languages[to])), p.OwnWords)
			record = wire.AppendInt(record, len(g.anchors[to]))
			for i, a := range g.anchors[to] {
				if !g.tracks(uint32(to), a) { // it only keeps its place
					a.text, g.anchors[to][i].addsWords = "", false
				}
				record = wire.AppendInt(wire.AppendBytes(record, a.text), int(a.pages))
			}
			targets[to] = 1 + table.Append(record)
		}
		for from, p := range g.pages {
			uses := slices.DeleteFunc(g.uses[from], func(u use) bool {
				return targets[u/maxAnchors] == 0 || !g.anchors[u/maxAnchors][u%maxAnchors].addsWords
			})
			if len(uses) == 0 && targets[from] == 0 {
				continue
			}
			slices.Sort(uses)
			record = wire.AppendBytes(binary.AppendUvarint(record[:0], p.Revision), p.Source)
			record = wire.AppendInt(wire.AppendInt(record, targets[from]), len(uses))
			last := 0
			for _, u := range uses {
				offset := targets[u/maxAnchors] - 1
				record, last = wire.AppendInt(wire.AppendInt(record, offset-last), int(u%maxAnchors)), offset
			}
			table.Put(p.URL, record)
		}
		return table.Close()
	})
}

func (g *Graph) tracks(to uint32, a anchor) bool { return a.addsWords && g.describes(to, a) }

// pageRecord is a page of the file.
type pageRecord struct {
	revision uint64
	source   []byte
	// target is the offset of its own target record, or -1.
	target int
	rest   wire.Reader
}

func readPageRecord(r wire.Reader) (p pageRecord) {
	p.revision, p.source, p.target = uint64(r.Int()), r.Bytes(), r.Int()-1
	p.rest = r
	return p
}

// uses yields, for each anchor that the page uses, the offset of its target and its place there.
func (p pageRecord) uses(yield func(target, anchor int) bool) {
	offset := 0
	for range p.rest.Int() {
		if offset += p.rest.Int(); !yield(offset, p.rest.Int()) {
			return
		}
	}
}
