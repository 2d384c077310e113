package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	bolt "go.etcd.io/bbolt"

	"freshet/internal/atomicfile"
	"freshet/internal/disk"
	"freshet/internal/textfmt"
)

const (
	// copyBytes is the size of one transaction of a compaction, which bounds its memory.
	copyBytes = 4 << 20
	// Full pages would all split at their next write.
	copyFill = 0.9
	// catchUps is how many times the latest writes are copied while writers go on. For the last time they wait.
	catchUps = 3
)

// Space is the size of the store's file, and how much of that is free for reuse.
type Space struct{ Size, Free int64 }

// Used is the part that holds records.
func (s Space) Used() int64 { return s.Size - s.Free }

// Space is cheap. It leaves out the hole at the file's end, which takes no room on the disk.
func (s *Store) Space() (space Space, err error) {
	err = s.View(func(tx *Tx) error {
		db := tx.bolt.DB()
		stats := db.Stats()
		space = Space{tx.bolt.Size(), int64(stats.FreePageN+stats.PendingPageN) * int64(db.Info().PageSize)}
		return nil
	})
	return space, err
}

// Compact copies the records to a new file without free pages, and renames that over the old one.
// Reading goes on throughout, and writing until the last moment. Until the rename the old file alone counts,
// so an error or a crash changes nothing. Progress is told the size of the copy as it grows.
func (s *Store) Compact(ctx context.Context, progress func(bytes int64)) error {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	path, err := filepath.EvalSymlinks(s.path)
	if err != nil {
		return err
	}
	c := compaction{Store: s, target: path, temp: filepath.Join(filepath.Dir(path), atomicfile.TempPrefix+FileName)}
	if err := c.begin(); err != nil {
		return fmt.Errorf("the store is left as it was: %w", err)
	}
	old := s.db
	err = catchDamage(func() error { return c.run(ctx, progress) })
	s.takeTouched(nil)
	if s.db == old {
		return errors.Join(fmt.Errorf("the store is left as it was: %w", err), c.next.Close(), os.Remove(c.temp))
	}
	return errors.Join(err, old.Close()) // waits for the readers that began before the switch
}

type compaction struct {
	*Store
	target, temp string
	next         *bolt.DB
}

func (c *compaction) begin() error {
	if err := os.RemoveAll(c.temp); err != nil {
		return err
	}
	space, err := c.Space()
	if err != nil {
		return err
	}
	free, err := disk.Free(filepath.Dir(c.target))
	if err != nil {
		return err
	}
	// A copy that only just fitted would leave the journals no room meanwhile.
	if need := space.Used() + space.Used()/4; free < need {
		return fmt.Errorf("its compact copy needs %s of disk for a moment and %s is free; free some space first",
			textfmt.Bytes(need), textfmt.Bytes(free))
	}
	if c.next, err = openFile(c.temp); err != nil {
		_ = os.Remove(c.temp)
		return err
	}
	if err := copyPermissions(c.target, c.temp); err != nil {
		return errors.Join(err, c.next.Close(), os.Remove(c.temp))
	}
	return nil
}

// copyPermissions copies the owner too, so that a command run as root does not take the store away from the daemon's user.
func copyPermissions(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if owner := info.Sys().(*syscall.Stat_t); os.Geteuid() == 0 {
		if err := os.Chown(to, int(owner.Uid), int(owner.Gid)); err != nil {
			return err
		}
	}
	return os.Chmod(to, info.Mode())
}

func (c *compaction) run(ctx context.Context, progress func(int64)) error {
	c.next.NoSync, c.next.NoGrowSync, c.next.AllocSize = true, true, 0
	c.takeTouched(touched{})
	for at := (&record{}); at != nil; {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := c.transfer(func(from, to *bolt.Tx) (err error) {
			progress(to.Size())
			at, err = copyFrom(*at, from, to)
			return err
		})
		if err != nil {
			return err
		}
	}
	for range catchUps {
		if err := c.catchUp(c.takeTouched(touched{})); err != nil {
			return err
		}
	}
	return c.replaceFile()
}

func (c *compaction) replaceFile() error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.catchUp(c.touched); err != nil {
		return err
	}
	if err := os.Rename(c.temp, c.target); err != nil {
		return err
	}
	c.next.NoSync, c.next.NoGrowSync, c.next.AllocSize = false, false, c.db.AllocSize
	c.swap.Lock()
	c.db = c.next
	c.swap.Unlock()
	return atomicfile.Sync(filepath.Dir(c.target))
}

func (c *compaction) transfer(do func(from, to *bolt.Tx) error) error {
	return c.View(func(from *Tx) error {
		return c.next.Update(func(to *bolt.Tx) error { return do(from.bolt, to) })
	})
}

// copyFrom copies a transaction's worth of records from one on, and returns the next, or nil at the end.
func copyFrom(at record, from, to *bolt.Tx) (*record, error) {
	tables, size := from.Cursor(), 0
	for table, _ := tables.Seek([]byte(at.table)); table != nil; table, _ = tables.Next() {
		copied, err := to.CreateBucketIfNotExists(table)
		if err != nil {
			return nil, err
		}
		copied.FillPercent = copyFill
		if string(table) != at.table {
			at.key = ""
		}
		records := from.Bucket(table).Cursor()
		for key, value := records.Seek([]byte(at.key)); key != nil; key, value = records.Next() {
			if size >= copyBytes {
				return &record{string(table), string(key)}, nil
			}
			// Cloning reads the value now, so that damage faults here, where it is caught, and not in the commit.
			if err := copied.Put(key, bytes.Clone(value)); err != nil {
				return nil, err
			}
			size += len(key) + len(value)
		}
	}
	return nil, nil
}

// catchUp copies some records again, or deletes them, and puts the copy on the disk.
func (c *compaction) catchUp(stale touched) error {
	for len(stale) > 0 {
		err := c.transfer(func(from, to *bolt.Tx) error {
			size := 0
			for r := range stale {
				n, err := r.mirror(from, to)
				delete(stale, r)
				if size += n; err != nil || size >= copyBytes {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return c.next.Sync()
}

// A record is named by its table and key.
type record struct{ table, key string }

// mirror makes a record the same in to as in from, and returns about how many bytes that has dirtied.
func (r record) mirror(from, to *bolt.Tx) (int, error) {
	source := from.Bucket([]byte(r.table))
	if source == nil { // the transaction that would have made it failed
		return 0, nil
	}
	copied, err := to.CreateBucketIfNotExists([]byte(r.table))
	if err != nil {
		return 0, err
	}
	key, page := []byte(r.key), to.DB().Info().PageSize
	if value := source.Get(key); value != nil {
		return page + len(value), copied.Put(key, bytes.Clone(value))
	}
	return page, copied.Delete(key)
}

// touched are the records that have been written since a compaction last looked. A nil set notes nothing.
type touched map[record]bool

func (t touched) add(table []byte, key string) {
	if t != nil {
		t[record{string(table), key}] = true
	}
}

// takeTouched replaces the set of touched records. It waits for the open transaction, so none of them is still being written.
func (s *Store) takeTouched(next touched) touched {
	s.writing.Lock()
	defer s.writing.Unlock()
	taken := s.touched
	s.touched = next
	return taken
}
