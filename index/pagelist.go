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

// pageListName is the file that lists what a build was given, as gzipped JSON Lines.
// It lets versions be counted and compared without opening their indexes.
const pageListName = "roll.jsonl.gz"

type pageListEntry struct {
	URL      string    `json:"url"`
	Revision uint64    `json:"revision"`
	Until    time.Time `json:"until,omitzero"`
	Control  bool      `json:"control,omitempty"`
}

// PageList holds the pages of a version by their URLs.
type PageList map[string]ListedPage

// ListedPage is what a PageList knows of a page.
type ListedPage struct {
	Revision uint64
	Control  bool
}

// Pages counts as Summary does, without the control pages.
func (l PageList) Pages() (n int) {
	for _, p := range l {
		if !p.Control {
			n++
		}
	}
	return n
}

// PageList lists the pages of the version in dir, less those whose sites have let them expire.
func (m Manifest) PageList(dir string) (PageList, error) {
	list := make(PageList, m.Pages)
	return list, m.scanPageList(dir, func(e pageListEntry) {
		if !page.Expired(e.Until, time.Now()) {
			list[e.URL] = ListedPage{e.Revision, e.Control}
		}
	})
}

// Apply makes the list what a search can find after the same changes, which must come in the log's order.
func (l PageList) Apply(changes []page.Change) error {
	for _, c := range changes {
		switch {
		case l[c.URL].Revision > c.Revision:
		case c.Page == nil || page.Expired(c.Page.UnavailableAfter, time.Now()):
			delete(l, c.URL)
		default:
			l[c.URL] = ListedPage{c.Revision, c.Page.Control}
		}
	}
	return nil
}

func writePageList(dir string, entries []pageListEntry) error {
	return atomicfile.Write(filepath.Join(dir, pageListName), func(w io.Writer) error {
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

func (m Manifest) scanPageList(dir string, visit func(pageListEntry)) error {
	at := slices.IndexFunc(m.Files, func(f File) bool { return f.Path == pageListName })
	if at < 0 {
		return unreadable(pageListName, os.ErrNotExist)
	}
	if err := m.Files[at].verify(dir); err != nil {
		return err
	}
	f, err := os.Open(filepath.Join(dir, pageListName))
	if err != nil {
		return unreadable(pageListName, err)
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		return unreadable(pageListName, err)
	}
	for lines := json.NewDecoder(unzipped); lines.More(); {
		var e pageListEntry
		if err := lines.Decode(&e); err != nil {
			return unreadable(pageListName, err)
		}
		visit(e)
	}
	return nil
}
