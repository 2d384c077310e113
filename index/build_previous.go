package index

import (
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/duplicate"
	"freshet/index/internal/indexfile"
	"freshet/index/internal/pagelist"
	"freshet/index/meaning"
	"freshet/internal/page"
)

// previousVersion is the version whose segments a build may share. The zero value has none.
type previousVersion struct {
	dir      string
	manifest Manifest
	list     *pagelist.List
	// usable says, by segment, that it is whole and has all the files that the new version needs.
	usable []bool
	// kept holds the pages that the new version takes over, in order of URL.
	kept []pagelist.Page
}

// openPrevious verifies the version in dir for the build of next. Whatever cannot be used is built anew, so nothing here is an error.
func openPrevious(dir string, next Manifest) *previousVersion {
	if dir == "" {
		return &previousVersion{}
	}
	m, err := ReadManifest(dir)
	if err != nil || m.CheckFormat() != nil || m.OnCluster() || m.Program != next.Program || m.verifyAt(dir, pagelist.FileName) != nil {
		return &previousVersion{}
	}
	v := &previousVersion{dir: dir, manifest: m}
	if v.list, err = pagelist.Read(dir); err != nil {
		return &previousVersion{}
	}
	for _, s := range m.Segments {
		complete := next.Model == nil || len(m.filesAt(s.Path()+"/"+meaning.PagesFile)) > 0
		v.usable = append(v.usable, complete && m.verifyAt(dir, s.Path()) == nil)
	}
	return v
}

// keepUnchanged keeps the pages that have the same stamp as before, and returns the URLs of the other entries.
func (v *previousVersion) keepUnchanged(entries iter.Seq2[page.Entry, error]) (changed []string, err error) {
	old := &pagelist.Reader{}
	if v.list != nil {
		old, v.kept = v.list.Reader(), make([]pagelist.Page, 0, v.manifest.Pages)
	}
	v.list = nil
	more := old.Next()
	for e, err := range entries {
		if err != nil {
			return nil, err
		}
		for more && string(old.Key) < e.URL {
			more = old.Next()
		}
		if !more || string(old.Key) != e.URL || old.Stamp != e.Stamp || e.Stamp == 0 || !v.usable[old.Segment] {
			changed = append(changed, e.URL)
			continue
		}
		p := old.Page
		p.URL, p.Seen, p.Searchable = e.URL, e.Seen.UTC(), e.Searchable.UTC()
		v.kept = append(v.kept, p)
	}
	return changed, nil
}

// take gives up some of the kept pages, and returns their URLs. It asks about each in order.
func (v *previousVersion) take(wanted func(*pagelist.Page) bool) (urls []string) {
	n := 0
	for i := range v.kept {
		if wanted(&v.kept[i]) {
			urls = append(urls, v.kept[i].URL)
		} else {
			v.kept[n], n = v.kept[i], n+1
		}
	}
	v.kept = v.kept[:n]
	return urls
}

// segments returns them all, with every page deleted that is not kept.
func (v *previousVersion) segments() []Segment {
	segments := slices.Clone(v.manifest.Segments)
	for i := range segments {
		segments[i].Deleted = segments[i].Pages
	}
	for i := range v.kept {
		segments[v.kept[i].Segment].Deleted--
	}
	return segments
}

// merge gives up the segments that are to be merged into a new one of so many pages, and returns the URLs of their pages.
func (v *previousVersion) merge(fresh int) []string {
	merged := planMerge(v.segments(), fresh)
	return v.take(func(p *pagelist.Page) bool { return merged[p.Segment] })
}

// liveSegments returns the folders of the segments that have kept pages, and those pages.
func (v *previousVersion) liveSegments() (dirs []string, live []*bitset.BitSet) {
	sets := make([]bitset.BitSet, len(v.manifest.Segments))
	for i := range v.kept {
		sets[v.kept[i].Segment].Set(uint(v.kept[i].Doc))
	}
	for i, dir := range pagelist.Dirs(v.dir, v.manifest.Segments) {
		if sets[i].Any() {
			dirs, live = append(dirs, dir), append(live, &sets[i])
		}
	}
	return dirs, live
}

// share links the files of the segments that have kept pages into the folder of the new version, and numbers those segments anew.
func (v *previousVersion) share(dir string) (shared []Segment, files []File, err error) {
	places := make([]uint32, len(v.manifest.Segments))
	for i, s := range v.segments() {
		if places[i] = uint32(len(shared)); s.Live() > 0 {
			shared, files = append(shared, s), append(files, v.manifest.filesAt(s.Path())...)
		}
	}
	for i := range v.kept {
		v.kept[i].Segment = places[v.kept[i].Segment]
	}
	for _, f := range files {
		if err := shareFile(filepath.Join(v.dir, f.Path), filepath.Join(dir, f.Path)); err != nil {
			return nil, nil, err
		}
	}
	return shared, files, nil
}

// shareFile makes a hard link, so that each version's folder is whole by itself, and deleting it frees just what no other uses.
// A file system without hard links gets a copy.
func shareFile(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil || os.Link(from, to) == nil {
		return err
	}
	original, err := os.Open(from)
	if err != nil {
		return err
	}
	return errors.Join(indexfile.Write(to, func(w io.Writer) error {
		_, err := io.Copy(w, original)
		return err
	}), original.Close())
}

// nextID returns the ID for the new segment.
func (v *previousVersion) nextID() (id int) {
	for _, s := range v.manifest.Segments {
		id = max(id, s.ID)
	}
	return id + 1
}

// verdicts returns what the previous build found when it compared pages.
func (v *previousVersion) verdicts() *duplicate.Verdicts {
	if v.manifest.verifyAt(v.dir, duplicate.VerdictsFile) == nil {
		if verdicts, err := duplicate.ReadVerdicts(v.dir); err == nil {
			return verdicts
		}
	}
	return &duplicate.Verdicts{}
}
