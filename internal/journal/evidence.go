package journal

import (
	"context"
	"slices"
	"time"

	"freshet/internal/i18n"
)

// Evidence names the files that were read, and the periods for which lines may be missing.
type Evidence struct {
	Digests []Digest
	Gaps    []Gap
}

// Digest is the checksum of a file up to the last line that was used, so later lines do not change it.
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
	Reason i18n.Message
}

// Examine passes visit the events of one stream from the time from up to the time to, and checks each file against
// the catalog as it goes. Visit reports whether it used the event. A file that cannot be read is a gap, not an error.
func Examine[E Event](ctx context.Context, j *Journal, from, to time.Time, visit func(E) bool) (Evidence, error) {
	return examineFiles[E](ctx, j, from, to, func(at fileID) (Digest, fault) {
		f, found := j.openListed(at)
		if found != "" {
			return Digest{}, found
		}
		defer f.Close()
		var p progress
		found = verify(ctx, f, f.want, f.listed, &p, func(e E) bool { return !e.When().Before(from) && e.When().Before(to) && visit(e) })
		return p.Digest, found
	})
}

func examineFiles[E Event](ctx context.Context, j *Journal, from, to time.Time, examine func(fileID) (Digest, fault)) (ev Evidence, err error) {
	var none E
	var ids []fileID
	err = j.locked(func() error {
		if b := j.catalog.beginning; b.AfterLoss && b.Began.After(from) {
			ev.Gaps = append(ev.Gaps, Gap{from, b.Began, b.Loss()})
		}
		ids = j.catalog.filesOf(j.dir, none.Stream())
		return nil
	})
	for _, at := range ids {
		if !at.overlaps(from, to) {
			continue
		}
		digest, fault := examine(at)
		if ctx.Err() != nil {
			return Evidence{}, ctx.Err()
		}
		if digest.File = at.name(); digest.Bytes > 0 {
			ev.Digests = append(ev.Digests, digest)
		}
		if fault != "" {
			start, end := at.span()
			ev.Gaps = append(ev.Gaps, Gap{start, end, i18n.New("gap.file", "file", at.name(), "fault", fault.message())})
		}
	}
	return ev, err
}

// Loss explains why nothing is known from before the journal began, if an earlier journal was lost.
func (b Beginning) Loss() i18n.Message {
	return i18n.New("gap.loss", "date", i18n.LongDate(b.Began.UTC()), "time", b.Began.UTC().Format("15:04 UTC"))
}

// filesOf lists a stream's files that are in its folder or in the catalog. An unreadable folder counts as empty.
func (c *catalog) filesOf(dir string, stream Stream) []fileID {
	ids := slices.DeleteFunc(c.files(), func(at fileID) bool { return at.Stream != stream })
	days, _ := daysOf(dir, stream)
	for _, day := range days {
		ids = append(ids, fileID{stream, day})
	}
	slices.SortFunc(ids, compareFiles)
	return slices.Compact(ids)
}

// checkpointOf returns a file's checkpoint: its current size and CRC if it is open, else the catalog's. The caller holds the lock.
func (j *Journal) checkpointOf(at fileID) (m checkpoint, listed bool) {
	m, listed = j.catalog.checkpoints[at]
	if f := j.files[at.Stream]; f != nil && f.written.fileID == at {
		m = f.written
	}
	return m, listed
}

// listedFile is an open file with what the catalog says of it.
type listedFile struct {
	*lines
	want   checkpoint
	listed bool
}

// openListed opens the file under the lock, so that it meets no half-written line and a checkpoint that is up to date.
func (j *Journal) openListed(at fileID) (f listedFile, found fault) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if f.want, f.listed = j.checkpointOf(at); f.want.Pruned {
		return f, pruned
	}
	var err error
	if f.lines, err = openLines(at.path(j.dir)); err != nil {
		return f, faultOf(err)
	}
	return f, ""
}
