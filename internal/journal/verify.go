package journal

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/parallel"
)

// A fault is what is wrong with a file, worded to follow the file's name in a message.
type fault string

func (f fault) message() i18n.Message { return i18n.New(string(f)) }

func (f fault) String() string { return f.message().String() }

const (
	pruned     fault = "gap.pruned"
	missing    fault = "gap.missing"
	unreadable fault = "gap.unreadable"
	damaged    fault = "gap.damaged"
	torn       fault = "gap.torn"
	shortened  fault = "gap.shortened"
	altered    fault = "gap.altered"
	unlisted   fault = "gap.unlisted"
)

func faultOf(err error) fault {
	if errors.Is(err, os.ErrNotExist) {
		return missing
	}
	return unreadable
}

type timed interface{ When() time.Time }

// block is a run of lines with their events. A line that is damaged has an event without a time.
type block[E timed] struct {
	text   []byte
	events []E
}

const blockSize, blocksAhead = 128 << 10, 16

func decodeBlock[E timed](text []byte) block[E] {
	b := block[E]{text, make([]E, bytes.Count(text, []byte("\n"))+1)}
	i := 0
	for line := range bytes.Lines(text) {
		if decode(line, &b.events[i]) != nil {
			b.events[i] = *new(E)
		}
		i++
	}
	return b
}

// progress is how far a file has been verified. Its fields are exported for package gob.
type progress struct {
	// Read covers the whole lines so far, and Marked those of their bytes that the catalog's checkpoint covers.
	Read, Marked checkpoint
	// Hash is the state of the SHA-256 of the lines.
	Hash    []byte
	Digest  Digest
	Damaged bool
}

// verify passes use every event in the rest of a file, in order, and compares the file with its checkpoint. Decoding is most of the
// work, so it runs on all cores.
func verify[E timed](ctx context.Context, file io.Reader, want checkpoint, listed bool, p *progress, use func(E) bool) (found fault) {
	got, unread := p.Marked, want.Size-p.Read.Size
	var readErr error
	blocks := func(yield func([]byte) bool) {
		var text []byte
		marked := io.TeeReader(io.LimitReader(file, unread), &got)
		readErr = eachLine(io.MultiReader(marked, file), func(line []byte) bool {
			if text = append(text, line...); len(text) < blockSize {
				return true
			}
			full := text
			text = make([]byte, 0, blockSize+blockSize/16)
			return ctx.Err() == nil && yield(full)
		})
		yield(text)
	}

	hash := sha256.New()
	if p.Hash != nil && hash.(encoding.BinaryUnmarshaler).UnmarshalBinary(p.Hash) != nil {
		return unreadable
	}
	// The digest is taken only where a run of used lines ends.
	settle := func() {
		if p.Digest.Bytes == p.Read.Size {
			p.Digest.SHA256 = hex.EncodeToString(hash.Sum(nil))
		}
	}
	for b := range parallel.Map(blocks, blocksAhead, decodeBlock[E]) {
		i := 0
		for line := range bytes.Lines(b.text) {
			if !isWhole(line) {
				found = torn
				break
			}
			if event := b.events[i]; event.When().IsZero() {
				p.Damaged = true
			} else if use(event) {
				p.Digest.Bytes = p.Read.Size + int64(len(line))
			}
			i++
			settle()
			_, _ = p.Read.Write(line)
			_, _ = hash.Write(line)
		}
	}
	settle()
	p.Hash, _ = hash.(encoding.BinaryMarshaler).MarshalBinary() // it cannot fail
	if p.Marked = got; got.Size > p.Read.Size {                 // the last line is torn
		p.Marked = p.Read
	}
	switch {
	case readErr != nil:
		found = unreadable
	case found != "":
	case p.Damaged:
		found = damaged
	case !listed && p.Read.Size > 0:
		found = unlisted
	case got.Size < want.Size:
		found = shortened
	case got.CRC != want.CRC:
		found = altered
	}
	return found
}
