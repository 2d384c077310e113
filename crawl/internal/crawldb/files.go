package crawldb

import (
	"iter"
	"slices"
	"strings"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// File is what is remembered of a folder's file, as the frontier remembers a URL.
type File struct {
	Stamp Stamp `json:"stamp"`
	// Hash is that of the content that was last parsed, and Reader identifies the extractor and the settings that parsed it.
	Hash   uint64 `json:"hash,omitempty"`
	Reader string `json:"reader,omitempty"`
	// NameOnly says that its text was not read, with the Tika server that Converter identifies. FromTika says that it was, by one.
	NameOnly  bool   `json:"name_only,omitempty"`
	Converter string `json:"converter,omitempty"`
	FromTika  bool   `json:"from_tika,omitempty"`
	// Problem says why it has no page, or why its page is out of date. Fault says that someone may want to mend that.
	Problem i18n.Message `json:"problem,omitzero"`
	Fault   bool         `json:"fault,omitempty"`
	// Waits is what the file must be read again for, although it has not changed. Failures counts Tika's on it while Tika was up.
	Waits    Wait `json:"waits,omitempty"`
	Failures int  `json:"failures,omitempty"`
	// Seen is when its page was last confirmed.
	Seen time.Time `json:"seen,omitzero"`
}

// Wait is a reason to read a file again.
type Wait string

// A file waits to settle if it was read so soon after a write that a second write could leave its stamp the same.
const (
	ForAccess Wait = "access"
	ForTika   Wait = "tika"
	ToSettle  Wait = "settle"
)

// Stamp changes whenever a file does. Changed is the time of its inode, which a copy that keeps the dates cannot set back.
type Stamp struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"mtime_ns"`
	Changed  int64 `json:"ctime_ns"`
}

// Directory identifies a directory, so that a mount point can be told from the share that covered it.
type Directory struct {
	Device uint64 `json:"dev"`
	Inode  uint64 `json:"ino"`
	Mount  bool   `json:"mount,omitempty"`
}

var (
	files = store.NewLenientTable[File]("crawl.files") // by SOURCE URL
	// directories holds those of each source, by their URLs.
	directories = store.NewLenientTable[map[string]Directory]("crawl.directories")
)

// File returns the record of a folder's file.
func (tx Tx) File(source, url string) (File, bool) { return files.Get(tx.Tx, source+" "+url) }

// Files yields the records of a folder's files by their URLs. A damaged one is zero.
func (tx Tx) Files(source string) iter.Seq2[string, File] {
	return func(yield func(string, File) bool) {
		for key := range files.Keys(tx.Tx, source+" ", "") {
			if file, _ := files.Get(tx.Tx, key); !yield(key[len(source)+1:], file) {
				return
			}
		}
	}
}

// PutFile writes the record of a folder's file.
func (tx Tx) PutFile(source, url string, f File) error { return files.Put(tx.Tx, source+" "+url, f) }

// DropFile forgets a file and removes its page. It reports whether there was one.
func (tx Tx) DropFile(source, url string) (bool, error) {
	if err := files.Delete(tx.Tx, source+" "+url); err != nil {
		return false, err
	}
	return tx.RemoveOwnPage(source, url, page.Dropped)
}

// RemoveOwnPage removes a page, unless another source has taken it over.
func (tx Tx) RemoveOwnPage(source, url string, reason page.Reason) (bool, error) {
	if l, _, err := tx.Listing(url); err != nil || l.Source != source {
		return false, err
	}
	return tx.Remove(url, reason)
}

// DropFiles drops those of a folder's files that match a test.
func (db *DB) DropFiles(source string, matches func(url string) bool) (pages int, err error) {
	const perTransaction = 2000
	keys, err := Read(db, func(tx Tx) []string { return slices.Collect(files.Keys(tx.Tx, source+" ", "")) })
	if err != nil {
		return 0, err
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return !matches(key[len(source)+1:]) })
	for batch := range slices.Chunk(keys, perTransaction) {
		before := pages
		err := db.Update(func(tx Tx) error {
			pages = before
			for _, key := range batch {
				if removed, err := tx.DropFile(source, key[len(source)+1:]); err != nil {
					return err
				} else if removed {
					pages++
				}
			}
			return nil
		})
		if err != nil {
			return before, err
		}
	}
	return pages, nil
}

// Directories returns a folder's directories as they last were.
func (tx Tx) Directories(source string) map[string]Directory {
	all, _ := directories.Get(tx.Tx, source)
	return all
}

// PutDirectories writes a folder's directories.
func (tx Tx) PutDirectories(source string, all map[string]Directory) error {
	return directories.Put(tx.Tx, source, all)
}

// Folders returns the sources that are folders, in the order of their URLs.
func (c *Catalog) Folders() []Source {
	return slices.DeleteFunc(c.All(), func(s Source) bool { return !s.IsFolder() })
}

// FolderFor returns the folder to which a URL belongs: the narrowest around it, unless a site has been added further down.
func (c *Catalog) FolderFor(url string, except ...string) (Source, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for address := range weburl.Folders(url) {
		if s := c.byURL[address]; s.IsFolder() && !slices.Contains(except, s.URL) {
			return s, true
		}
		if len(c.byScope[address]) > 0 {
			break
		}
	}
	return Source{}, false
}

// BelongsToFolder reports whether a source must leave a URL alone, because it is the address of a folder's file.
func (c *Catalog) BelongsToFolder(url, source string) bool {
	folder, ok := c.FolderFor(url)
	further := weburl.Folder(source) // a source that was added further down keeps its own part
	return ok && (len(further) <= len(folder.URL) || !strings.HasPrefix(url, further))
}
