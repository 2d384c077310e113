package journal

import (
	"bytes"
	"context"
	"crypto/sha256"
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

// verify passes use every event, in order, and compares the file with its checkpoint. Decoding is most of the work, so it runs on all cores.
func verify[E timed](ctx context.Context, file io.Reader, want checkpoint, listed bool, use func(E) bool) (digest Digest, found fault) {
	var got checkpoint
	var readErr error
	blocks := func(yield func([]byte) bool) {
		var text []byte
		marked := io.TeeReader(io.LimitReader(file, want.Size), &got)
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

	var read int64
	hash := sha256.New()
	// The digest is taken only where a run of used lines ends.
	settle := func() {
		if digest.Bytes == read {
			digest.SHA256 = hex.EncodeToString(hash.Sum(nil))
		}
	}
	for b := range parallel.Map(blocks, blocksAhead, decodeBlock[E]) {
		i := 0
		for line := range bytes.Lines(b.text) {
			event := b.events[i]
			switch i++; {
			case !isWhole(line):
				found = torn
			case event.When().IsZero():
				found = damaged
			case use(event):
				digest.Bytes = read + int64(len(line))
			}
			settle()
			read += int64(len(line))
			_, _ = hash.Write(line)
		}
	}
	settle()
	switch {
	case readErr != nil:
		found = unreadable
	case found != "":
	case !listed && read > 0:
		found = unlisted
	case got.Size < want.Size:
		found = shortened
	case got.CRC != want.CRC:
		found = altered
	}
	return digest, found
}
