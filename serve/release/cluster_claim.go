package release

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"freshet/index"
	"freshet/internal/atomicfile"
	"freshet/internal/formatversion"
	"freshet/internal/textfmt"
)

const (
	claimName   = "cluster.json"
	claimFormat = 1
)

var errCopied = errors.New("its index belongs to the data folder that this one was copied from")

// claim is what a data folder knows of its part of the cluster. It lies beside the mark.
type claim struct {
	Format int `json:"format"`
	// Inodes are those of the data folder and of versions/. Renaming the folder keeps them, and copying it does not.
	Inodes [2]uint64 `json:"inodes"`
	// Versions are those whose indexes this folder has begun. It deletes no others, so that even the clone
	// of a whole disk, which has the same inodes, leaves alone what its twin builds.
	Versions []string `json:"versions"`
	// Nodes is how many data nodes the cluster should have.
	Nodes int `json:"nodes,omitempty"`
}

func (s shelf) inodes() (inodes [2]uint64) {
	for i, path := range []string{filepath.Dir(string(s)), string(s)} {
		if info, err := os.Stat(path); err == nil {
			inodes[i] = info.Sys().(*syscall.Stat_t).Ino
		}
	}
	return inodes
}

// readClaim finds none in a folder of the first release, or in a damaged file.
func (s shelf) readClaim() (c claim, found bool) {
	err := atomicfile.ReadJSON(s.path(claimName), &c)
	return c, err == nil && c.Format == claimFormat
}

func (s shelf) isCopy() bool {
	c, found := s.readClaim()
	return found && c.Inodes != s.inodes()
}

// ownClaim returns this folder's claim. One that has none yet claims the versions on its disk.
func (s shelf) ownClaim() (claim, error) {
	c, found := s.readClaim()
	switch {
	case !found:
		ids, err := s.list()
		return claim{Versions: ids}, err
	case c.Inodes != s.inodes():
		return claim{Nodes: c.Nodes}, nil
	}
	return c, nil
}

func (r *Releaser) updateClaim(change func(*claim)) error {
	r.claiming.Lock()
	defer r.claiming.Unlock()
	c, err := r.shelf.ownClaim()
	if err != nil {
		return err
	}
	change(&c)
	c.Format, c.Inodes = claimFormat, r.shelf.inodes()
	return atomicfile.WriteJSON(r.shelf.path(claimName), c)
}

// openClaim finds the mark. In a copy of a data folder, the versions in the cluster are unfit: they are still the original's.
func (r *Releaser) openClaim() error {
	if c, _ := r.shelf.readClaim(); c.Format > claimFormat {
		return formatversion.TooNew("versions/"+claimName, c.Format, claimFormat)
	}
	var marked bool
	r.mark, marked = r.shelf.readMark()
	if _, claimed := r.shelf.readClaim(); marked && !claimed {
		if err := r.updateClaim(func(*claim) {}); err != nil {
			r.opts.Log.Warn("could not record which indexes are this folder's", "error", err)
		}
	}
	for _, id := range r.pointer.versions() {
		if r.shelf.inherited(id) {
			r.unfit[id] = errCopied
		}
	}
	return nil
}

// inherited reports whether a version's index was made by another data folder.
func (s shelf) inherited(id string) bool {
	c, err := s.ownClaim()
	return err == nil && s.onCluster(id) && !slices.Contains(c.Versions, id)
}

// claimIndex comes before the index, so that no crash leaves one that we would not know for ours.
func (b *build) claimIndex(ctx context.Context) error {
	usage, err := b.usage(ctx, b.config, "")
	if err != nil {
		return err
	}
	if err := b.shelf.writeMark(b.mark); err != nil {
		return err
	}
	return b.updateClaim(func(c *claim) {
		c.Versions = append(c.Versions, b.outcome.Version)
		if b.Cause == Manual { // the operator accepts a smaller cluster, as long as it has a node for every copy
			c.Nodes = min(c.Nodes, b.config.Index.Replicas+1)
		}
		c.Nodes = max(c.Nodes, usage.Nodes)
	})
}

// countNodes returns how many data nodes the cluster has, and an error if it has had more.
// Its own health does not tell: it stays green, since replicas shrink to the nodes that are left.
func (s shelf) countNodes(ctx context.Context, c *index.Cluster) (int, error) {
	usage, err := c.Usage(ctx, "")
	if err != nil {
		return 0, err
	}
	if own, _ := s.readClaim(); usage.Nodes < own.Nodes {
		return usage.Nodes, fmt.Errorf("the OpenSearch cluster has lost %s of %d, so another loss may stop search; bring them back, "+
			"or accept the smaller cluster with `freshet build`, after lowering index.replicas if it has no node for each copy",
			textfmt.Count(own.Nodes-usage.Nodes, "data node"), own.Nodes)
	}
	return usage.Nodes, nil
}

// noteNodes expects a node that has joined to stay.
func (r *Releaser) noteNodes(nodes int) {
	if own, found := r.shelf.readClaim(); !found || nodes <= own.Nodes || r.shelf.isCopy() {
		return
	}
	if err := r.updateClaim(func(c *claim) { c.Nodes = max(c.Nodes, nodes) }); err != nil {
		r.opts.Log.Warn("could not record the cluster's nodes", "error", err)
	}
}
