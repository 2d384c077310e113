package journal

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"
)

// Evidence says what a reading rests on, and where it cannot be trusted.
type Evidence struct {
	Digests []Digest
	Gaps    []Gap
}

// Digest names the beginning of a file, up to the last line that was used, so later lines do not change it.
type Digest struct {
	// File is a path under the journal's folder, and Bytes are counted before compression.
	File   string `json:"file"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// Gap is a time for which a stream's lines may be incomplete.
type Gap struct {
	From, To time.Time
	// Reason is fit to publish: it names nothing outside the journal's folder.
	Reason string
}

// Examine passes visit the events of one stream from the time from up to the time to, and checks each file against
// the catalog as it goes. Visit reports whether it used the event. A file that cannot be read is a gap, not an error.
func Examine[E Event](ctx context.Context, j *Journal, from, to time.Time, visit func(E) bool) (ev Evidence, err error) {
	var none E
	var places []place
	err = j.locked(func() error {
		if b := j.catalog.beginning; b.AfterLoss && b.Began.After(from) {
			ev.Gaps = append(ev.Gaps, Gap{from, b.Began, b.Loss()})
		}
		places = j.catalog.placesOf(j.dir, none.Stream())
		return nil
	})
	for _, at := range places {
		if !at.overlaps(from, to) {
			continue
		}
		var event E
		digest, fault := j.examine(at, func(line []byte) (used bool, err error) {
			if err := ctx.Err(); err != nil {
				return false, err
			}
			if decode(line, &event) != nil || event.When().IsZero() {
				return false, errDamagedLine
			}
			return !event.When().Before(from) && event.When().Before(to) && visit(event), nil
		})
		if ctx.Err() != nil {
			return Evidence{}, ctx.Err()
		}
		if digest.Bytes > 0 {
			ev.Digests = append(ev.Digests, digest)
		}
		if fault != "" {
			start, end := at.span()
			ev.Gaps = append(ev.Gaps, Gap{start, end, fmt.Sprintf("the journal file %s %s", at.name(), fault)})
		}
	}
	return ev, err
}

// Loss says why nothing is known from before a beginning that came after a loss.
func (b Beginning) Loss() string {
	return "the journal or its catalog was found missing on " + b.Began.UTC().Format("2 January 2006 at 15:04 UTC") +
		", so what happened before then cannot be told"
}

// placesOf lists the files that a stream has or should have. A folder that cannot be listed leaves those it should have.
func (c *catalog) placesOf(dir string, stream Stream) []place {
	places := slices.DeleteFunc(c.places(), func(at place) bool { return at.Stream != stream })
	days, _ := daysOf(dir, stream)
	for _, day := range days {
		places = append(places, place{stream, day})
	}
	slices.SortFunc(places, comparePlaces)
	return slices.Compact(places)
}

// examine opens the file under the lock, so that it meets no half-written line and a mark that is up to date.
func (j *Journal) examine(at place, use func(line []byte) (bool, error)) (Digest, fault) {
	j.mu.Lock()
	want, listed := j.catalog.marks[at]
	if f := j.files[at.Stream]; f != nil && f.written.place == at {
		want = f.written
	}
	f, err := openLines(at.path(j.dir))
	j.mu.Unlock()
	if err == nil {
		defer f.Close()
	}
	switch {
	case want.Pruned:
		return Digest{}, pruned
	case err != nil:
		return Digest{}, faultOf(err)
	}
	digest, fault := verify(f, want, listed, use)
	digest.File = at.name()
	return digest, fault
}

// A fault completes a sentence about a file.
type fault string

const (
	pruned     fault = "was pruned after its month was frozen"
	missing    fault = "is missing"
	unreadable fault = "cannot be read"
	damaged    fault = "has a damaged line"
	torn       fault = "ends in a torn line"
	shortened  fault = "is shorter than what was written to it"
	altered    fault = "differs from what was written to it"
	unlisted   fault = "is not in the catalog, which must have lost lines"
)

var errDamagedLine = errors.New("damaged line")

func faultOf(err error) fault {
	if errors.Is(err, os.ErrNotExist) {
		return missing
	}
	return unreadable
}

// verify passes use every whole line, and holds the file against its mark. Any error of use but errDamagedLine ends it.
func verify(file io.Reader, want mark, listed bool, use func(line []byte) (bool, error)) (digest Digest, found fault) {
	var read int64
	var got mark
	hash := sha256.New()
	// The digest is taken only where a run of used lines ends.
	settle := func() {
		if digest.Bytes == read {
			digest.SHA256 = hex.EncodeToString(hash.Sum(nil))
		}
	}
	marked := io.TeeReader(io.LimitReader(file, want.Size), &got)
	err := eachLine(io.MultiReader(marked, file), func(line []byte) bool {
		if !isWhole(line) {
			found = torn
			return false
		}
		used, err := use(line)
		if used {
			digest.Bytes = read + int64(len(line))
		} else {
			settle()
		}
		read += int64(len(line))
		_, _ = hash.Write(line)
		if err != nil {
			found = damaged
		}
		return err == nil || errors.Is(err, errDamagedLine)
	})
	settle()
	switch {
	case err != nil:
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
