// Package journal is the append-only record of what happened, and knows when a part of it is lost.
//
// Each kind of event has a stream, and each stream a file of JSON lines per UTC day:
//
//	journal/STREAM/YYYY-MM-DD.jsonl      with .gz added once it is compressed
//	journal/catalog.jsonl                when the journal began, and each file's length and checksum
//	journal/summaries/                   what readers have counted in each file so far
//
// The catalog tells a quiet day, which has no file, from a day whose file is lost, cut short or edited.
package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Stream names the folder of one kind of event.
type Stream string

// Event is a line of a journal. No event holds anything about a visitor.
type Event interface {
	Stream() Stream
	When() time.Time
}

// Journal writes events. It is safe for concurrent use; only the process that holds the store may use one.
type Journal struct {
	dir string

	// syncing is taken before mu. The system reports a failed flush only once, so two must not overlap.
	syncing sync.Mutex
	// summarizing is held for each file that is summarised, so that two readers do not both do the work.
	summarizing sync.Mutex

	mu    sync.Mutex
	files map[Stream]*dayFile
	// catalog is read at first use, since a journal is opened before the store's lock is taken.
	catalog *catalog

	observers []func(Event)
}

// Open opens the journal in dir, creating it if needed.
func Open(dir string) (*Journal, error) { return open(dir, false) }

// Reopen is Open for a data folder that has been in use. If there is no journal, it has been lost, and the new one says so.
func Reopen(dir string) (*Journal, error) { return open(dir, true) }

func open(dir string, used bool) (*Journal, error) {
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = begin(dir, used)
	}
	if err != nil {
		return nil, fmt.Errorf("open the journal: %w", err)
	}
	return &Journal{dir: dir, files: map[Stream]*dayFile{}}, nil
}

// Exists reports whether dir holds a journal.
func Exists(dir string) bool { return exists(filepath.Join(dir, catalogName)) }

// Dir returns the folder to pass to Read and Since.
func (j *Journal) Dir() string { return j.dir }

// Observe registers see to be called after each event is written, even if that failed. See must be quick, and safe for concurrent
// use. Call Observe before anything else may be writing.
func (j *Journal) Observe(see func(Event)) { j.observers = append(j.observers, see) }

// locked runs do under the lock, with the catalog loaded.
func (j *Journal) locked(do func() error) (err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.catalog == nil {
		if j.catalog, err = readCatalog(j.dir); err != nil {
			return err
		}
	}
	return do()
}

// Beginning returns the moment since which the journal has recorded what happened.
func (j *Journal) Beginning() (b Beginning, err error) {
	err = j.locked(func() error {
		b = j.catalog.beginning
		return nil
	})
	return b, err
}

// Append writes events and returns once they are on the disk.
func (j *Journal) Append(events ...Event) error {
	if err := j.Write(events...); err != nil {
		return err
	}
	return j.Sync()
}

// Write hands events to the system, so they outlive this process. Only Sync makes them outlive a power cut.
func (j *Journal) Write(events ...Event) error {
	defer func() { // afterwards, so that an observer can read the lines that it is told of
		for _, e := range events {
			for _, see := range j.observers {
				see(e)
			}
		}
	}()
	var order []fileID
	lines := map[fileID][]byte{}
	for _, e := range events {
		line, err := json.Marshal(e)
		if err != nil {
			return fmt.Errorf("write the %s journal: %w", e.Stream(), err)
		}
		at := fileID{e.Stream(), dayOf(e.When())}
		if lines[at] == nil {
			order = append(order, at)
		}
		lines[at] = append(append(lines[at], line...), '\n')
	}
	return j.locked(func() error {
		for _, at := range order {
			f, err := j.file(at)
			if err == nil {
				err = f.append(lines[at])
			}
			if err != nil {
				return fmt.Errorf("write the %s journal: %w", at.Stream, err)
			}
		}
		return nil
	})
}

// Sync flushes everything written so far to the disk. Write does not wait for it.
func (j *Journal) Sync() error {
	j.syncing.Lock()
	defer j.syncing.Unlock()
	j.mu.Lock()
	files := maps.Clone(j.files)
	j.mu.Unlock()
	for stream, f := range files {
		if err := j.flush(stream, f); err != nil {
			return fmt.Errorf("flush the %s journal: %w", stream, err)
		}
	}
	return nil
}

func (j *Journal) flush(stream Stream, f *dayFile) (err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	flushed, dirty := f.written, f.dirty
	if dirty {
		j.mu.Unlock()
		err = f.f.Sync()
		j.mu.Lock()
	}
	switch {
	case j.files[stream] != f && !f.dirty: // it has been closed meanwhile, which flushes it and records a checkpoint
		return nil
	case err != nil || j.files[stream] != f:
		return err
	case dirty && f.replaced():
		return j.closeStream(stream) // the catalog keeps what was lost, and later lines go to a file that can be read
	}
	f.dirty = f.written != flushed
	return f.checkpointIfDue(j.catalog, flushed)
}

// Close flushes and closes the files.
func (j *Journal) Close() (err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for stream := range j.files {
		err = errors.Join(err, j.closeStream(stream))
	}
	return err
}

func (j *Journal) file(at fileID) (*dayFile, error) {
	if f := j.files[at.Stream]; f != nil && f.written.fileID == at {
		return f, nil
	}
	if err := j.closeStream(at.Stream); err != nil {
		return nil, err
	}
	f, err := openDayFile(j.dir, at, j.catalog)
	if err == nil {
		j.files[at.Stream] = f
	}
	return f, err
}

// closeStream closes a stream's open file, if it has one.
func (j *Journal) closeStream(stream Stream) error {
	f := j.files[stream]
	if f == nil {
		return nil
	}
	delete(j.files, stream)
	if err := f.close(); err != nil {
		return err
	}
	return j.catalog.record(f.written)
}
