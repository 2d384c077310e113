package archive

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"freshet/crawl/extract"
	"freshet/crawl/internal/localfile"
	"freshet/crawl/internal/scope"
	"freshet/internal/page"
	"freshet/internal/parallel"
	"freshet/internal/weburl"
)

// Folder reads the documents under dir, on all cores, as if the folder were served at base.
func (r *Reader) Folder(ctx context.Context, dir, base string) iter.Seq[Item] {
	type file struct {
		name    string // within dir, with slashes
		isDir   bool
		skipped string
		err     error
	}
	served := folder{dir, FolderURL(base), r}
	files := func(yield func(file) bool) {
		_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			f := file{name: name, isDir: entry == nil || entry.IsDir(), err: err}
			if err == nil {
				f.skipped = served.whySkipped(name, entry)
			}
			switch {
			case f.isDir && f.skipped == "" && err == nil:
				return nil
			case !yield(f):
				return fs.SkipAll
			case f.isDir:
				return fs.SkipDir
			}
			return nil
		})
	}
	return parallel.Map(files, importAhead, func(f file) Item {
		switch {
		case f.skipped != "":
			return Item{Place: served.place(f.name), Skipped: f.skipped}
		case f.err != nil: // only a folder fails in the walk
			address, _ := served.address(f.name + "/")
			return Item{Place: served.place(f.name), URL: address, Err: localfile.WithoutPath(f.err)}
		}
		in := served.importFile(ctx, f.name)
		in.Folder = served.base
		return in
	})
}

// whySkipped is empty for a file to read and a folder to enter.
func (f folder) whySkipped(name string, entry fs.DirEntry) string {
	switch {
	case name == ".":
		return ""
	case localfile.IsUnpublished(entry.Name()):
		return "hidden, or a tool's copy of other files"
	case entry.IsDir() || localfile.IsDocument(entry.Name()):
		return ""
	case entry.Name() == "robots.txt":
		return "robots.txt is no page"
	}
	if info, err := os.Stat(f.place(name)); err == nil && info.IsDir() {
		return "links to folders are not followed"
	}
	if ending := strings.ToLower(path.Ext(name)); ending != "" {
		return ending + " files are not read"
	}
	return "files without an ending are not read"
}

// folder is a directory as if it were served at base, which ends in a slash. Its files are named with slashes.
type folder struct {
	dir, base string
	reader    *Reader
}

// FolderURL returns what the addresses of a folder's files begin with, if it is served at base.
func FolderURL(base string) string { return strings.TrimSuffix(base, "/") + "/" }

func (f folder) address(name string) (string, error) {
	return weburl.Normalize(f.base + (&url.URL{Path: name}).EscapedPath())
}

func (f folder) place(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func (f folder) importFile(ctx context.Context, name string) Item {
	place := f.place(name)
	address, doc, err := f.read(ctx, name)
	if err != nil {
		return Item{Place: place, URL: address, Err: err}
	}
	if out := reasonToLeaveOut(doc); out != "" {
		return Item{Place: place, URL: address, Out: out}
	}
	switch target := f.fileAt(doc.Canonical); {
	case target == name:
		address = doc.Canonical
	case target != "" && !scope.FrontPageFor(address, doc.Canonical) && f.isImported(ctx, target):
		return Item{Place: place, URL: address, Out: page.Moved}
	}
	return pageItem(place, address, doc.Content)
}

func (f folder) read(ctx context.Context, name string) (address string, doc extract.Document, err error) {
	if address, err = f.address(name); err != nil {
		return "", doc, err
	}
	if info, err := os.Stat(f.place(name)); err == nil && !info.Mode().IsRegular() {
		return address, doc, errors.New("it is not an ordinary file")
	}
	body, err := localfile.Read(f.place(name))
	if err == nil {
		doc, err = f.reader.extract(ctx, address, nil, body)
	}
	return address, doc, err
}

func reasonToLeaveOut(doc extract.Document) page.Reason {
	switch {
	case doc.NoIndex:
		return page.NoIndex
	case doc.Refresh != nil && doc.Refresh.Delay == 0:
		return page.Moved
	}
	return ""
}

// fileAt returns the imported file that a static server would give for an address, or "".
func (f folder) fileAt(address string) string {
	if address == "" {
		return ""
	}
	base, _ := weburl.Normalize(f.base) // a base that is no URL has failed every file before this
	escaped, under := strings.CutPrefix(address, base)
	name, err := url.PathUnescape(escaped)
	if !under || err != nil || slices.ContainsFunc(strings.Split(name, "/"), localfile.IsUnpublished) {
		return ""
	}
	for _, name := range []string{name, name + ".html", path.Join(name, "index.html"), path.Join(name, "index.htm")} {
		if info, err := os.Stat(f.place(name)); err == nil && !info.IsDir() && localfile.IsDocument(path.Base(name)) {
			return name
		}
	}
	return ""
}

// isImported reports whether a file is imported as a page, so that the files whose canonical link names it can be left out.
func (f folder) isImported(ctx context.Context, name string) bool {
	_, doc, err := f.read(ctx, name)
	next := f.fileAt(doc.Canonical)
	return err == nil && reasonToLeaveOut(doc) == "" && (next == "" || next == name)
}
