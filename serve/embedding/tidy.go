package embedding

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"freshet/index/embed"
	"freshet/index/meaning"
	"freshet/internal/datadir"
	"freshet/internal/store"
	"freshet/serve/release"
)

// wasteShare is how much of a file may be unwanted before it is worth writing anew.
const wasteShare = 0.05

// tidy deletes the vectors that neither a stored version nor a stored page has any use for.
func (k *Keeper) tidy(chosen *embed.Spec) error {
	dir := filepath.Join(k.opts.Dir, datadir.Vectors)
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	versions, unlisted := k.opts.Releaser.StoredVersions()
	if err := errors.Join(err, unlisted); err != nil {
		return err
	}
	byModel := map[string][]release.Stored{}
	for _, v := range versions {
		byModel[idOf(v.Model)] = append(byModel[idOf(v.Model)], v)
	}
	live := k.opts.Releaser.LiveVersion()
	for _, file := range files {
		switch id, path := file.Name(), filepath.Join(dir, file.Name()); {
		case id == idOf(chosen) && id == idOf(live.Model):
			err = errors.Join(err, k.compact(path, byModel[id], live.Change))
		case id != idOf(chosen) && byModel[id] == nil:
			delete(k.covered, id)
			err = errors.Join(err, k.opts.Releaser.NoteEmbedded(id, false), os.Remove(path))
		}
	}
	return err
}

// compact keeps the vectors of some versions, and of the pages after a revision.
func (k *Keeper) compact(path string, versions []release.Stored, after uint64) error {
	vectors, err := meaning.OpenWriter(path)
	if err != nil {
		return err
	}
	defer vectors.Close()
	wanted := make(map[meaning.Key]bool, vectors.Rows())
	want := func(pages ...*meaning.Page) {
		for _, p := range pages {
			for _, key := range p.Keys {
				wanted[key] = true
			}
		}
	}
	for _, v := range versions {
		pages, err := meaning.ReadPages(v.Dir)
		if err != nil { // its successor may need the vectors
			return nil //nolint:nilerr // the releaser reports a damaged version
		}
		want(pages...)
	}
	if float64(len(wanted)) >= (1-wasteShare)*float64(vectors.Rows()) {
		return nil
	}
	err = k.opts.Store.EachListing(func(tx *store.Tx, l store.Listing) error {
		if l.Revision <= after {
			return nil
		}
		shown, ok, err := tx.Shown(l)
		if ok {
			want(meaning.PageOf(&shown))
		}
		return err
	})
	if err != nil {
		return err
	}
	return vectors.Keep(wanted)
}
