package store

import (
	"slices"
	"time"

	"freshet/internal/page"
)

// Snapshot says what a version was built from: the store at a revision, which was at a time. The zero value stands for no version.
type Snapshot struct {
	Revision uint64
	At       time.Time
}

// Pending returns the URLs of a source whose stored state is in neither the version nor the change log: first new and changed pages,
// then the old URLs of moved pages.
func (s *Store) Pending(source string, version Snapshot) ([]string, error) {
	var changed, moved []string
	sites := map[string]Site{}
	err := s.EachOfSource(source, func(tx *Tx, l Listing) error {
		tx.sites = sites // count each site once, not once a chunk
		pending, err := tx.isPending(l, version)
		if pending && l.Out() == page.Moved {
			moved = append(moved, l.URL)
		} else if pending {
			changed = append(changed, l.URL)
		}
		return err
	})
	return append(changed, moved...), err
}

// isPending compares with the version's revision and not with l.Released, which is ahead of the live version after a rollback.
func (tx *Tx) isPending(l Listing, version Snapshot) (bool, error) {
	moved := l.Out() == page.Moved && l.RemovedAt.After(version.At)
	if !moved && (l.Out() != "" || l.Revision <= version.Revision) {
		return false, nil
	}
	entry, logged, err := changes.Get(tx, changeKey(l.Revision))
	if err != nil || moved {
		return !logged || entry.Page != nil, err
	}
	showing, err := tx.Showing(l)
	return showing == Latest && entry.Page == nil, err
}

// LogPending enters in the change log what Pending has returned. It stops when the overlay is full, and reports whether all fitted.
func (s *Store) LogPending(urls []string, version Snapshot) (fitted bool, err error) {
	fitted = true
	for batch := range slices.Chunk(urls, chunk) {
		err = s.Update(func(tx *Tx) (err error) {
			for i := 0; i < len(batch) && fitted && err == nil; i++ {
				fitted, err = tx.logPending(batch[i], version)
			}
			return err
		})
		if err != nil || !fitted {
			break
		}
	}
	return fitted, err
}

func (tx *Tx) logPending(url string, version Snapshot) (fitted bool, err error) {
	l, _, err := tx.Listing(url)
	if err != nil {
		return false, err
	}
	if pending, err := tx.isPending(l, version); !pending || err != nil { // the crawl goes on meanwhile
		return true, err
	}
	if l.Out() == page.Moved {
		if err := tx.logRemoval(&l); err != nil {
			return false, err
		}
		return true, tx.save(l)
	}
	if err := tx.logStored(&l); err != nil {
		return false, err
	}
	return changes.Has(tx, changeKey(l.Revision)), nil
}
