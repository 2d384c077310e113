package folder

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"

	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/localfile"
	"freshet/crawl/internal/scope"
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

// entry is a file or a directory. Its name is its path within the folder, and a directory's URL ends in a slash.
type entry struct {
	name, url string
	stamp     crawldb.Stamp
}

// scan lists a folder, and opens none of its files. One that a run's end has interrupted goes on in the next run.
type scan struct {
	source  crawldb.Source
	pending []pendingDirectory

	files       []entry
	directories map[string]crawldb.Directory
	// skipped holds the URLs of the directories that are left out on purpose.
	skipped map[string]bool
	// unreadable says, by URL, why a directory could not be listed.
	unreadable map[string]i18n.Message
}

type pendingDirectory struct {
	entry
	parentDevice uint64
}

func newScan(source crawldb.Source) *scan {
	return &scan{
		source: source, pending: []pendingDirectory{{entry: entry{name: ".", url: source.URL}}},
		directories: map[string]crawldb.Directory{}, skipped: map[string]bool{}, unreadable: map[string]i18n.Message{},
	}
}

// run lists what is pending. It leaves out what the patterns exclude, and what belongs to another source.
func (s *scan) run(ctx context.Context, root *os.Root, db *crawldb.DB) error {
	catalog := db.Sources
	others, moved, err := s.innerSources(root, db)
	if err != nil {
		return err
	}
	wasMoved := func(dir entry) bool {
		if len(moved) == 0 {
			return false
		}
		info, err := root.Lstat(dir.name)
		return err == nil && moved[info.Sys().(*syscall.Stat_t).Ino]
	}
	excludes := scope.NewFilter(nil, s.source.Exclude)
	wanted := func(dir entry) bool {
		owner, _ := catalog.FolderFor(dir.url)
		// A pattern such as /old/$ matches the directory, but none of its files.
		return owner.URL == s.source.URL && !others[dir.name] && (excludes.Allows(dir.url) || excludes.Allows(dir.url+"x"))
	}
	for len(s.pending) > 0 && ctx.Err() == nil {
		dir := s.pending[len(s.pending)-1]
		s.pending = s.pending[:len(s.pending)-1]
		if dir.name != "." && (!wanted(dir.entry) || wasMoved(dir.entry)) {
			s.skipped[dir.url] = true
		} else if err := s.list(root, dir); err != nil {
			s.unreadable[dir.url] = explain(err)
		}
	}
	return ctx.Err()
}

// innerSources returns the names of the directories that are sources of their own, and the inodes of those that have fewer readers
// and are missing. Renaming such a directory must not open its files to this source's readers.
func (s *scan) innerSources(root *os.Root, db *crawldb.DB) (names map[string]bool, moved map[uint64]bool, err error) {
	names, moved = map[string]bool{}, map[uint64]bool{}
	for _, other := range db.Sources.Folders() {
		name, inside := localfile.Within(s.source.Folder, other.Folder)
		if !inside {
			continue
		}
		names[name] = true
		if _, err := root.Lstat(name); !errors.Is(err, fs.ErrNotExist) || s.source.Audience().Within(other.Audience()) {
			continue
		}
		last, err := crawldb.Read(db, func(tx crawldb.Tx) crawldb.Directory { return tx.Directories(other.URL)[other.URL] })
		if err != nil {
			return nil, nil, err
		}
		if last.Inode != 0 {
			moved[last.Inode] = true
		}
	}
	return names, moved, nil
}

func (s *scan) list(root *os.Root, dir pendingDirectory) error {
	f, err := root.OpenFile(dir.name, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	children, err := f.ReadDir(-1)
	if err != nil {
		return err
	}
	stat := info.Sys().(*syscall.Stat_t)
	s.directories[dir.url] = crawldb.Directory{Device: device(stat), Inode: stat.Ino, Mount: dir.name != "." && device(stat) != dir.parentDevice}
	for _, child := range children {
		e := entry{name: path.Join(dir.name, child.Name()), url: dir.url + weburl.EscapeName(child.Name())}
		switch {
		case localfile.IsUnpublished(child.Name()) || len(e.url) >= weburl.MaxLength:
		case child.IsDir():
			e.url += "/"
			s.pending = append(s.pending, pendingDirectory{e, device(stat)})
		case child.Type().IsRegular() && localfile.IsDocument(child.Name()) && s.source.Allows(e.url): // so no link, pipe or device
			if info, err := child.Info(); err == nil {
				e.stamp = stampOf(info)
			}
			s.files = append(s.files, e)
		}
	}
	return nil
}

func stampOf(info fs.FileInfo) crawldb.Stamp {
	return crawldb.Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: changeTime(info.Sys().(*syscall.Stat_t))}
}

// explain leaves out the server's own paths, since visitors may read it.
func explain(err error) i18n.Message {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return i18n.New("folder.missing")
	case errors.Is(err, fs.ErrPermission):
		return i18n.New("folder.denied")
	}
	return i18n.FromError(localfile.WithoutPath(err))
}

func (s *scan) skips(url string) bool {
	for dir := range weburl.Folders(url) {
		if s.skipped[dir] {
			return true
		}
	}
	return false
}

// doubts returns, by URL, the directories whose missing files must not be taken for deleted, each with the reason.
// known and before are the files and the directories from the last sync.
//
// Deleting a directory's files leaves the same directory. Unmounting a share uncovers another, or takes the mount point away.
func (s *scan) doubts(known map[string]crawldb.File, before map[string]crawldb.Directory) map[string]i18n.Message {
	hasFiles, hasKnown, hadFiles := map[string]bool{}, map[string]bool{}, map[string]bool{}
	mark := func(set map[string]bool, url string) {
		for dir := range weburl.Folders(url) {
			if set[dir] || len(dir) < len(s.source.URL) {
				return
			}
			set[dir] = true
		}
	}
	for _, file := range s.files {
		mark(hasFiles, file.url)
		if _, ok := known[file.url]; ok {
			mark(hasKnown, file.url)
		}
	}
	for url := range known {
		if !s.skips(url) {
			mark(hadFiles, url)
		}
	}
	doubts := map[string]i18n.Message{}
	for url := range hadFiles {
		old, wasThere := before[url]
		now, isThere := s.directories[url]
		emptied := !hasFiles[url] && (url == s.source.URL || isThere && wasThere && now != old)
		// A mount point may hold a stray file, such as one that was saved to it while the share was away.
		uncovered := !hasKnown[url] && (old.Mount && !now.Mount || url == s.source.URL && wasThere && now.Device != old.Device)
		if emptied || uncovered {
			doubts[url] = i18n.New("folder.unmounted")
		}
	}
	return doubts
}
