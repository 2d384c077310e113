package index

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/page"
)

// rollName is the file that lists what a build was given, as gzipped JSON Lines.
// It lets versions be counted and compared without opening their indexes.
const rollName = "roll.jsonl.gz"

type rollEntry struct {
	URL      string    `json:"url"`
	Revision uint64    `json:"revision"`
	Until    time.Time `json:"until,omitzero"`
	Control  bool      `json:"control,omitempty"`
}

// Roll holds the pages of a version by their URLs.
type Roll map[string]Enrolled

// Enrolled is what a Roll knows of a page.
type Enrolled struct {
	Revision uint64
	Control  bool
}

// Pages counts as Summary does, without the control pages.
func (r Roll) Pages() (n int) {
	for _, p := range r {
		if !p.Control {
			n++
		}
	}
	return n
}

// Roll lists the pages of the version in dir, less those whose sites have let them expire.
func (m Manifest) Roll(dir string) (Roll, error) {
	roll := make(Roll, m.Pages)
	return roll, m.scanRoll(dir, func(e rollEntry) {
		if !page.Expired(e.Until, time.Now()) {
			roll[e.URL] = Enrolled{e.Revision, e.Control}
		}
	})
}

// Apply makes the roll what a searcher shows after the same changes, which must come in the log's order.
func (r Roll) Apply(changes []page.Change) error {
	for _, c := range changes {
		switch {
		case r[c.URL].Revision > c.Revision:
		case c.Page == nil || page.Expired(c.Page.UnavailableAfter, time.Now()):
			delete(r, c.URL)
		default:
			r[c.URL] = Enrolled{c.Revision, c.Page.Control}
		}
	}
	return nil
}

func writeRoll(dir string, entries []rollEntry) error {
	return atomicfile.Write(filepath.Join(dir, rollName), func(w io.Writer) error {
		zipped := gzip.NewWriter(w)
		lines := json.NewEncoder(zipped)
		for _, e := range entries {
			if err := lines.Encode(e); err != nil {
				return err
			}
		}
		return zipped.Close()
	})
}

func (m Manifest) scanRoll(dir string, visit func(rollEntry)) error {
	at := slices.IndexFunc(m.Files, func(f File) bool { return f.Path == rollName })
	if at < 0 {
		return unreadable(rollName, os.ErrNotExist)
	}
	if err := m.Files[at].verify(dir); err != nil {
		return err
	}
	f, err := os.Open(filepath.Join(dir, rollName))
	if err != nil {
		return unreadable(rollName, err)
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		return unreadable(rollName, err)
	}
	for lines := json.NewDecoder(unzipped); lines.More(); {
		var e rollEntry
		if err := lines.Decode(&e); err != nil {
			return unreadable(rollName, err)
		}
		visit(e)
	}
	return nil
}
