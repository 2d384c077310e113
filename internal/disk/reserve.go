package disk

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
)

// ReserveName is the file in the data folder that holds the reserve's room.
const ReserveName = "reserve"

// Reserve is a file that holds back disk space for what must work when the disk is full. It is safe for concurrent use. A nil
// Reserve holds none.
type Reserve struct {
	dir string

	mu   sync.Mutex
	size int64
	// spenders counts the calls for which the room has been given up.
	spenders int
}

// NewReserve returns the reserve of a data folder. Only the process that holds the folder may use it.
func NewReserve(dir string) *Reserve { return &Reserve{dir: dir} }

// Keep makes the reserve so many bytes large, or as large as the disk allows.
func (r *Reserve) Keep(size int64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.size = size
	return r.fill()
}

// Spend runs do, and first frees the reserve if the disk is nearly full. Afterwards it refills the reserve as far as it can. Do is
// run again if it fails for a spent quota, which the free space does not show.
func (r *Reserve) Spend(do func() error) error {
	if r == nil {
		return do()
	}
	r.mu.Lock()
	needed := r.size
	r.mu.Unlock()
	if free, _ := Free(r.dir); free > needed { // a disk that cannot be measured counts as full
		if err := do(); !IsFull(err) {
			return err
		}
	}
	r.release()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.spenders--
		_ = r.fill() // the next Keep reports it
	}()
	return do()
}

// release truncates the reserve. It keeps an eighth, so that one call that uses up the rest does not leave the next with nothing.
func (r *Reserve) release() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spenders++
	if info, err := os.Stat(r.path()); err == nil && r.spenders == 1 {
		_ = os.Truncate(r.path(), info.Size()/8) // without the room, the call reports the full disk
	}
}

// InUse reports whether the reserve is being spent, so that any work that can wait should.
func (r *Reserve) InUse() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.spenders > 0
}

func (r *Reserve) path() string { return filepath.Join(r.dir, ReserveName) }

// fill writes random bytes, since zeros take no room on a file system that compresses. It needs r.mu.
func (r *Reserve) fill() error {
	if r.spenders > 0 {
		return nil
	}
	f, err := os.OpenFile(r.path(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return ignoreFull(err)
	}
	has, err := f.Seek(0, io.SeekEnd)
	switch {
	case err != nil:
	case has > r.size:
		err = f.Truncate(r.size)
	default:
		_, err = io.CopyN(f, rand.Reader, r.size-has)
	}
	return errors.Join(ignoreFull(err), ignoreFull(f.Close()))
}

func ignoreFull(err error) error {
	if IsFull(err) {
		return nil
	}
	return err
}
