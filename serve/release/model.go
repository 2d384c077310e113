package release

import (
	"freshet/index"
	"freshet/index/embed"
	"freshet/internal/store"
)

// embedded holds, by their IDs, the models whose vectors have once covered every page.
var embedded = store.NewLenientTable[bool]("release.embedded")

// Model returns how to reach a model under the present settings, or nil for none.
func (r *Releaser) Model(spec *embed.Spec) *index.Model {
	return index.ModelIn(r.opts.Dir, *r.settings.Load(), spec)
}

// ChosenModel returns the one that the operator wants, or nil. It holds nothing about this machine.
func (r *Releaser) ChosenModel() (*embed.Spec, error) {
	spec, on, err := embed.Chosen(r.opts.Dir, *r.settings.Load())
	if !on {
		return nil, err
	}
	return new(spec.Portable()), nil
}

func (r *Releaser) liveModel() *embed.Spec { return r.LiveVersion().Model }

// ModelToBuild returns the model that a new version would name. The live one gives way to another
// only once that has its vectors, or at the operator's own build. The alerts report a choice that cannot be read.
func (r *Releaser) ModelToBuild(cause Cause) *embed.Spec {
	live := r.liveModel()
	chosen, err := r.ChosenModel()
	if err != nil || cause.isRebuild() && r.current().Held || live != nil && chosen != nil && cause != Manual && !r.isEmbedded(chosen) {
		return live
	}
	return chosen
}

func (r *Releaser) isEmbedded(model *embed.Spec) (done bool) {
	_ = r.opts.Store.View(func(tx *store.Tx) error {
		done = embedded.Has(tx, model.ID)
		return nil
	})
	return done
}

// NoteEmbedded records whether a model has its vectors.
func (r *Releaser) NoteEmbedded(id string, done bool) error {
	if r.isEmbedded(&embed.Spec{ID: id}) == done {
		return nil
	}
	return r.opts.Store.Update(func(tx *store.Tx) error {
		if done {
			return embedded.Put(tx, id, true)
		}
		return embedded.Delete(tx, id)
	})
}

// Stored is a version on the disk.
type Stored struct {
	index.Manifest
	Dir string
}

// LiveVersion returns the zero value if none is live, or its manifest cannot be read.
func (r *Releaser) LiveVersion() Stored {
	id := r.current().Live
	if id == "" {
		return Stored{}
	}
	return r.folder.stored(id)
}

// StoredVersions lists the versions on the disk.
func (r *Releaser) StoredVersions() (all []Stored, err error) {
	ids, err := r.folder.list()
	for _, id := range ids {
		all = append(all, r.folder.stored(id))
	}
	return all, err
}

func (f folder) stored(id string) Stored {
	m, _ := index.ReadManifest(f.path(id))
	return Stored{m, f.path(id)}
}
