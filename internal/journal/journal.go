// Package journal is the append-only record of what happened.
//
// Each kind of event has a stream, and each stream a file of JSON lines per UTC day:
//
//	journal/STREAM/YYYY-MM-DD.jsonl
//	journal/catalog.jsonl    a line for each of those files, with its format
//
// The catalog tells a quiet day, which has no file, from a day whose file is lost.
package journal

import (
	"encoding/json"
	"errors"
	"fmt"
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

// Journal writes events. It is safe for concurrent use; only the process that holds the store opens one.
type Journal struct {
	dir string

	mu      sync.Mutex
	files   map[Stream]*dayFile
	catalog *catalog
}

type dayFile struct {
	*lineFile
	day string
}

// Open opens the journal in dir, creating it if needed.
func Open(dir string) (*Journal, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("open the journal: %w", err)
	}
	c, err := openCatalog(dir)
	if err != nil {
		return nil, fmt.Errorf("open the journal: %w", err)
	}
	return &Journal{dir: dir, files: map[Stream]*dayFile{}, catalog: c}, nil
}

// Dir returns the folder to pass to Read and Since.
func (j *Journal) Dir() string { return j.dir }

// Append writes events and returns once they are on the disk.
func (j *Journal) Append(events ...Event) error {
	if err := j.Write(events...); err != nil {
		return err
	}
	return j.Sync()
}

// Write hands events to the system, so they outlive this process. Only Sync makes them outlive a power cut.
func (j *Journal) Write(events ...Event) error {
	type place struct {
		stream Stream
		day    string
	}
	var order []place
	lines := map[place][]byte{}
	for _, e := range events {
		line, err := json.Marshal(e)
		if err != nil {
			return fmt.Errorf("write the %s journal: %w", e.Stream(), err)
		}
		at := place{e.Stream(), dayOf(e.When())}
		if lines[at] == nil {
			order = append(order, at)
		}
		lines[at] = append(append(lines[at], line...), '\n')
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	for _, at := range order {
		f, err := j.file(at.stream, at.day)
		if err == nil {
			err = f.append(lines[at])
		}
		if err != nil {
			return fmt.Errorf("write the %s journal: %w", at.stream, err)
		}
	}
	return nil
}

// Sync flushes everything written so far to the disk.
func (j *Journal) Sync() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for stream, f := range j.files {
		if err := f.sync(); err != nil {
			return fmt.Errorf("flush the %s journal: %w", stream, err)
		}
	}
	return nil
}

// Close flushes and closes the files.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	err := j.catalog.file.close()
	for _, f := range j.files {
		err = errors.Join(err, f.close())
	}
	clear(j.files)
	return err
}

func (j *Journal) file(stream Stream, day string) (*dayFile, error) {
	if f := j.files[stream]; f != nil {
		if f.day == day {
			return f, nil
		}
		delete(j.files, stream)
		if err := f.close(); err != nil {
			return nil, err
		}
	}
	path := dayPath(j.dir, stream, day)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f, err := openLineFile(path)
	if err != nil {
		return nil, err
	}
	if err := j.catalog.enter(stream, day); err != nil {
		return nil, errors.Join(err, f.close())
	}
	j.files[stream] = &dayFile{f, day}
	return j.files[stream], nil
}

const extension = ".jsonl"

func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func dayPath(dir string, stream Stream, day string) string {
	return filepath.Join(dir, string(stream), day+extension)
}
