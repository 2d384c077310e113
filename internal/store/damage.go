package store

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	bolt "go.etcd.io/bbolt"
)

// ErrDamaged means that the store's file is not as it was written.
var ErrDamaged = errors.New("the store is damaged (see `freshet doctor`)")

// catchDamage returns ErrDamaged where a damaged or truncated file makes bbolt panic or fault.
func catchDamage(run func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		if _, isFault := cause.(interface{ Addr() uintptr }); !isFault && !panickedInBolt() {
			panic(cause)
		}
		err = fmt.Errorf("%w: %v", ErrDamaged, cause)
	}()
	return run()
}

func panickedInBolt() bool {
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	for {
		frame, more := frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") || !more {
			return strings.HasPrefix(frame.Function, "go.etcd.io/bbolt")
		}
	}
}

// Damage names a record that fails its checksum.
type Damage struct {
	Table string
	Key   string
}

// Check reads the whole store. It returns the damaged records, or an error if the file's own structure is broken.
func (s *Store) Check() (records int, damaged []Damage, err error) {
	err = s.View(func(tx *Tx) error {
		err := tx.bolt.ForEach(func(table []byte, b *bolt.Bucket) error {
			return b.ForEach(func(key, value []byte) error {
				records++
				if _, ok := verified(key, value); !ok {
					damaged = append(damaged, Damage{string(table), string(key)})
				}
				return nil
			})
		})
		// bbolt checks in a goroutine of its own, where a fault cannot be caught; the walk above meets any first.
		for problem := range tx.bolt.Check() {
			if err == nil {
				err = fmt.Errorf("%w: %w", ErrDamaged, problem)
			}
		}
		return err
	})
	return records, damaged, err
}

// ignoreDamage lets a fresh copy overwrite a record that can no longer be read.
func ignoreDamage(err error) error {
	if errors.Is(err, ErrDamaged) {
		return nil
	}
	return err
}

// IsContent reports whether the record is only a page's content, which its next copy replaces.
func (d Damage) IsContent() bool {
	return d.Table == string(contents.name) || d.Table == string(lastGood.name)
}
