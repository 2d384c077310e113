// Package replica copies what the daemon serves to other machines, through JetStream.
//
// A Publisher on the daemon keeps three things in NATS: the files of live and standby, the change log, and a small head that names
// the end of the log and every other part of the state. A Follower on a replica applies one head at a time, with all that it names,
// and runs the same search processes as the daemon. Versions come beside that, so a large one holds up no removal.
package replica

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"freshet/index"
	"freshet/index/embed"
	"freshet/internal/cluster/blobs"
	"freshet/internal/page"
	"freshet/internal/rights"
	"freshet/internal/store"
)

// head is all that the daemon had at one moment.
type head struct {
	// Term is new for each process that publishes. Between two terms the store may have been replaced.
	Term string `json:"term"`
	// Serial grows with each head, also from term to term.
	Serial     uint64        `json:"serial"`
	MaxSilence time.Duration `json:"max_silence"`
	// The change log holds the entries after Floor, up to Log.
	Floor store.Mark `json:"floor"`
	Log   store.Mark `json:"log"`
	// Released says that there are pages to find, even while no version is fit.
	Released bool `json:"released"`
	// Parts holds the digest of each.
	Parts map[part]string `json:"parts"`
}

// saysSame reports whether two heads differ in their names at most.
func (h head) saysSame(other head) bool {
	return h.MaxSilence == other.MaxSilence && h.Floor == other.Floor && h.Log == other.Log && h.Released == other.Released &&
		maps.Equal(h.Parts, other.Parts)
}

// reaches reports whether the head is that with a term and a serial, or one after it.
func (h head) reaches(term string, serial uint64) bool {
	return serial > 0 && h.Term == term && h.Serial >= serial
}

// part is one that may be large, and so is sent only when it changes.
type part string

// Each is JSON, but for the site, which is opaque.
const (
	rightsPart   part = "rights"   // []rights.Rule
	curationPart part = "curation" // index.Curation
	versionsPart part = "versions" // []index.Manifest: live, then standby
	modelsPart   part = "models"   // []model
	ordersPart   part = "orders"   // []journal.Removal, which a replica only keeps: see Recall
	sitePart     part = "site"
)

// content is that of a part.
type content struct {
	data   []byte
	digest string
}

func contentOf(data []byte) content {
	return content{data, fmt.Sprintf("%.16x", sha256.Sum256(data))}
}

func encode(value any) (content, error) {
	data, err := json.Marshal(value)
	return contentOf(data), err
}

// model is what a search by meaning needs beside its version.
type model struct {
	Spec embed.Spec `json:"spec"`
	// Files is empty for a model on a server.
	Files map[string]blobs.File `json:"files"`
	// Vectors are the pieces of their file, in order.
	Vectors []blobs.File `json:"vectors"`
}

func filesOf(m index.Manifest) map[string]blobs.File {
	files := map[string]blobs.File{}
	for _, f := range m.Files {
		files[f.Path] = blobs.File{Checksum: f.Checksum, Bytes: f.Bytes}
	}
	return files
}

// state is a head with its parts. It never changes.
type state struct {
	head
	contents map[part]content
	rights   *rights.Rules
	curation *index.Curation
	versions []index.Manifest
	models   []model
}

// with returns the state of a later head. It calls load for each part that has changed, and shares the others.
func (s state) with(h head, load func(digest string) ([]byte, error)) (*state, error) {
	before := s.contents
	s.head, s.contents = h, map[part]content{}
	for name, digest := range h.Parts {
		if s.contents[name] = before[name]; before[name].digest == digest {
			continue
		}
		data, err := load(digest)
		if s.contents[name] = contentOf(data); err == nil && s.contents[name].digest != digest {
			err = blobs.ErrDamaged
		}
		if err == nil {
			err = s.decode(name, data)
		}
		if err != nil {
			return nil, fmt.Errorf("read the %s: %w", name, err)
		}
	}
	return &s, nil
}

func (s *state) decode(name part, data []byte) (err error) {
	switch name {
	case rightsPart:
		var rules []rights.Rule
		err = json.Unmarshal(data, &rules)
		s.rights = rights.NewRules(rules)
	case curationPart:
		s.curation = nil
		err = json.Unmarshal(data, &s.curation)
	case versionsPart:
		s.versions = nil
		err = json.Unmarshal(data, &s.versions)
	case modelsPart:
		s.models = nil
		err = json.Unmarshal(data, &s.models)
	}
	return err
}

// batch is a run of the change log. Marks has one for each change.
type batch struct {
	After   store.Mark
	Marks   []store.Mark
	Changes []page.Change
}

// span is the revisions of a batch.
type span struct{ after, through uint64 }

func compareSpans(a, b span) int {
	return cmp.Or(cmp.Compare(a.through, b.through), cmp.Compare(a.after, b.after))
}

func (b batch) last() store.Mark { return b.Marks[len(b.Marks)-1] }

func (b batch) span() span { return span{b.After.Revision, b.last().Revision} }

// between returns the changes after a mark, up to a revision. It reports whether the batch has that mark.
func (b batch) between(after store.Mark, through uint64) (batch, bool) {
	from := slices.Index(b.Marks, after) + 1
	to := from
	for to < len(b.Marks) && b.Marks[to].Revision <= through {
		to++
	}
	return batch{after, b.Marks[from:to], b.Changes[from:to]}, from > 0 || b.After == after
}

// chainTo returns the spans that lead up to a revision without a gap, in order, and the revision after which they begin.
func chainTo(through uint64, spans []span) (chain []span, after uint64) {
	byEnd := map[uint64]span{}
	for _, s := range spans {
		if s.after < s.through {
			byEnd[s.through] = s
		}
	}
	for s, ok := byEnd[through]; ok; s, ok = byEnd[through] {
		chain, through = append(chain, s), s.after
	}
	slices.Reverse(chain)
	return chain, through
}

// Neither fails with these options.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithEncoderConcurrency(1))
		return w
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		r, _ := zstd.NewReader(nil)
		return r
	})
)

// pack returns one zstd frame, with its checksum. It holds gob, which unlike JSON keeps every byte of a text.
func (b batch) pack() ([]byte, error) {
	var plain bytes.Buffer
	if err := gob.NewEncoder(&plain).Encode(b); err != nil {
		return nil, fmt.Errorf("pack the changes after revision %d: %w", b.After.Revision, err)
	}
	return compressor().EncodeAll(plain.Bytes(), nil), nil
}

func unpack(packed []byte) (b batch, err error) {
	plain, err := decompressor().DecodeAll(packed, nil)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(plain)).Decode(&b)
	}
	if err == nil && (len(b.Marks) == 0 || len(b.Marks) != len(b.Changes)) {
		err = errors.New("its marks do not fit its changes")
	}
	if err != nil {
		return b, fmt.Errorf("a part of the change log is damaged: %w", err)
	}
	return b, nil
}
