package release

import (
	"context"
	"slices"

	"freshet/index"
	"freshet/index/meaning"
)

// WithVectors calls use with the cluster's copy of the vectors that a version on it needs. It claims that index first.
func (r *Releaser) WithVectors(v Stored, use func(meaning.Remote) error) error {
	return r.withVectorsIndex(v, func(c *index.Cluster) error { return use(c.Vectors(v.Model.ID)) })
}

// DropVectors deletes the index that WithVectors stands for.
func (r *Releaser) DropVectors(ctx context.Context, v Stored) error {
	return r.withVectorsIndex(v, func(c *index.Cluster) error { return c.Drop(ctx, c.IndexName(index.VectorsID(v.Model.ID))) })
}

func (r *Releaser) withVectorsIndex(v Stored, use func(*index.Cluster) error) error {
	if r.folder.belongsToOriginal(v.ID) {
		return errCopied
	}
	id := index.VectorsID(v.Model.ID)
	if own, _ := r.folder.readClaim(); !slices.Contains(own.Versions, id) {
		if err := r.updateClaim(func(c *claim) { c.Versions = append(c.Versions, id) }); err != nil {
			return err
		}
	}
	return WithCluster(*r.settings.Load(), r.mark, use)
}

// vectorsOf returns the IDs of the indexes with vectors that some versions use.
func (f folder) vectorsOf(versions []string) (ids []string) {
	for _, id := range versions {
		if v := f.stored(id); v.OnCluster() && v.Model != nil {
			ids = append(ids, index.VectorsID(v.Model.ID))
		}
	}
	return ids
}
