package archive

import (
	"path"
	"slices"
	"strings"
	"time"

	"freshet/internal/store"
)

// folderDiff compares the stored pages with folders that are being imported again. Call saw for each file that is read; Gone then
// lists the pages whose files have been deleted.
type folderDiff struct {
	// Pages came from a folder at this URL, or from one above it. Missing are those of them that have no file now.
	Pages, Missing int
	// Doubtful pages have no file either, but no record says whether they came from this folder or another import.
	Doubtful []string

	unseen     map[string]bool
	unreadable []string // the URLs of folders
}

// compareFolders compares the stored imports under base with the folders that are served there.
func compareFolders(dirs []string, base string, stored []store.Listing) *folderDiff {
	base = FolderURL(base)
	hasFile := map[string]bool{}
	// A page without ImportedFrom is taken to be the folder's if it was stored in the same transaction as a page that has a file.
	batches := map[int64]bool{}
	for _, l := range stored {
		hasFile[l.URL] = slices.ContainsFunc(dirs, func(dir string) bool { return folder{dir: dir, base: base}.fileAt(l.URL) != "" })
		if hasFile[l.URL] {
			batches[l.Found.UnixNano()], batches[l.Changed.UnixNano()], batches[l.Seen.UnixNano()] = true, true, true
		}
	}
	inBatch := func(at time.Time) bool { return batches[at.UnixNano()] }

	e := &folderDiff{unseen: map[string]bool{}}
	for _, l := range stored {
		switch {
		case l.ImportedFrom != "" && !strings.HasPrefix(base, string(l.ImportedFrom)): // from a file, or from a folder further down
		case l.ImportedFrom == "" && (strings.Contains(l.URL, "?") || l.Seen.Before(l.Changed)): // no file has a query, and only a capture is backdated
		case l.ImportedFrom == "" && !inBatch(l.Found) && !inBatch(l.Changed) && !inBatch(l.Seen):
			e.Doubtful = append(e.Doubtful, l.URL)
		default:
			e.Pages++
			e.unseen[l.URL] = true
			if !hasFile[l.URL] {
				e.Missing++
			}
		}
	}
	return e
}

// claimDoubtful counts the doubtful pages as the folder's.
func (e *folderDiff) claimDoubtful() {
	for _, url := range e.Doubtful {
		e.unseen[url] = true
	}
	e.Doubtful = nil
}

// saw takes a result of Reader.Folder. A file that cannot be read keeps its page, under any address that it may have named.
func (e *folderDiff) saw(in Item) {
	delete(e.unseen, in.URL)
	switch {
	case in.Err == nil || in.URL == "":
	case strings.HasSuffix(in.URL, "/"):
		e.unreadable = append(e.unreadable, in.URL)
	default:
		bare := strings.TrimSuffix(in.URL, path.Ext(in.URL))
		delete(e.unseen, bare)
		if parent, isIndex := strings.CutSuffix(bare, "/index"); isIndex {
			delete(e.unseen, parent)
			delete(e.unseen, parent+"/")
		}
	}
}

// Gone returns the sorted URLs of the stored pages for which no file was read.
func (e *folderDiff) Gone() (urls []string) {
	for url := range e.unseen {
		if !slices.ContainsFunc(e.unreadable, func(folder string) bool { return strings.HasPrefix(url+"/", folder) }) {
			urls = append(urls, url)
		}
	}
	slices.Sort(urls)
	return urls
}

// FolderCollection returns the collection that all the stored pages from the folder at base are in. It is nil if there is no such one.
func FolderCollection(base string, stored []store.Listing) (collection *string) {
	for _, l := range stored {
		if string(l.ImportedFrom) != FolderURL(base) {
			continue
		}
		if collection != nil && *collection != l.Collection {
			return nil
		}
		collection = &l.Collection
	}
	return collection
}
