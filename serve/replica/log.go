package replica

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"sync"

	"freshet/internal/atomicfile"
	"freshet/internal/page"
)

// changeLog is a replica's copy of the daemon's, for its search processes. Each batch is a file named for its span.
// One goroutine changes it.
type changeLog struct {
	dir string
	// onDamage is told that a batch cannot be read.
	onDamage func(error)

	mu sync.Mutex
	// It holds every entry after the revision floor.
	floor uint64
	spans []span
	// unsaved holds the batches that are not on the disk yet, so that removals hold even when that is full.
	unsaved map[span][]byte
	grown   chan struct{}
}

func newChangeLog(dir string, onDamage func(error)) *changeLog {
	return &changeLog{dir: dir, onDamage: onDamage, unsaved: map[span][]byte{}, grown: make(chan struct{})}
}

func (l *changeLog) path(s span) string {
	return filepath.Join(l.dir, fmt.Sprintf("%d-%d", s.after, s.through))
}

// load takes the batches that lead up to a revision, and deletes every other file.
func (l *changeLog) load(through uint64) error {
	entries, err := os.ReadDir(l.dir)
	found := make([]span, len(entries))
	for i, entry := range entries {
		_, _ = fmt.Sscanf(entry.Name(), "%d-%d", &found[i].after, &found[i].through) // any other name is in no chain
	}
	chain, floor := chainTo(through, found)
	for i, entry := range entries {
		if _, kept := slices.BinarySearchFunc(chain, found[i], compareSpans); !kept {
			err = errors.Join(err, os.RemoveAll(filepath.Join(l.dir, entry.Name())))
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.floor, l.spans = floor, chain
	return err
}

// restart empties the log, which then follows on from a revision.
func (l *changeLog) restart(floor uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.floor, l.spans = floor, nil
	clear(l.unsaved)
	_ = keepOnly(l.dir, nil) // saving reports a disk that fails
}

func (l *changeLog) reachesBackTo(revision uint64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.floor <= revision
}

// packedBatch is a batch on its way into the log.
type packedBatch struct {
	span
	data []byte
}

// add shows batches to the search processes. They are durable after save.
func (l *changeLog) add(batches []packedBatch) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range batches {
		l.spans, l.unsaved[b.span] = append(l.spans, b.span), b.data
	}
	if len(batches) > 0 {
		close(l.grown)
		l.grown = make(chan struct{})
	}
}

func (l *changeLog) save() error {
	for s, data := range l.unsaved {
		if err := atomicfile.WriteBytes(l.path(s), data); err != nil {
			return err
		}
		l.mu.Lock()
		delete(l.unsaved, s)
		l.mu.Unlock()
	}
	return nil
}

// trim deletes the batches that end at a revision or before.
func (l *changeLog) trim(through uint64) {
	for len(l.spans) > 0 && l.spans[0].through <= through {
		oldest := l.spans[0]
		l.mu.Lock()
		l.floor, l.spans = oldest.through, l.spans[1:]
		delete(l.unsaved, oldest)
		l.mu.Unlock()
		_ = os.Remove(l.path(oldest)) // it is still a true part of the log
	}
}

// Changes implements serve.ChangeLog.
func (l *changeLog) Changes(after uint64, limit int) (changes []page.Change, err error) {
	for len(changes) < limit {
		b, found, err := l.batchAfter(after)
		if err != nil {
			return nil, err
		} else if !found {
			break
		}
		changes = append(changes, slices.DeleteFunc(b.Changes, func(c page.Change) bool { return c.Revision <= after })...)
		after = b.last().Revision
	}
	return changes[:min(len(changes), limit)], nil
}

func (l *changeLog) batchAfter(revision uint64) (b batch, found bool, err error) {
	l.mu.Lock()
	at := sort.Search(len(l.spans), func(i int) bool { return l.spans[i].through > revision })
	if revision < l.floor {
		l.mu.Unlock()
		return b, false, fmt.Errorf("the change log no longer reaches back to revision %d", revision)
	} else if at == len(l.spans) {
		l.mu.Unlock()
		return b, false, nil
	}
	s := l.spans[at]
	packed := l.unsaved[s]
	if packed == nil {
		packed, err = os.ReadFile(l.path(s))
	}
	l.mu.Unlock()
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return b, false, err
	}
	if b, err = unpack(packed); err == nil && b.span() != s {
		err = fmt.Errorf("the file %s holds other changes", filepath.Base(l.path(s)))
	}
	if err != nil {
		l.onDamage(err)
	}
	return b, true, err
}

// Changed implements serve.ChangeLog.
func (l *changeLog) Changed() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.grown
}

// Applied implements serve.ChangeLog. The daemon keeps the journal.
func (l *changeLog) Applied(uint64) error { return nil }
