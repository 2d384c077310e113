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
	claimFile   = "cluster.json"
	claimFormat = 1
)

var errCopied = errors.New("its index belongs to the data folder that this one was copied from")

// claim records which of the cluster's indexes are this data folder's. It is a file in versions/.
type claim struct {
	Format int `json:"format"`
	// Inodes are the inode numbers of the data folder and of versions/. Renaming the folder keeps them, and copying it does not.
	Inodes [2]uint64 `json:"inodes"`
	// Versions lists the versions whose indexes this folder created. It deletes no others. So even a clone of the whole disk, which
	// has the same inodes, leaves alone what the original builds.
	Versions []string `json:"versions"`
	// Nodes is how many data nodes the cluster should have.
	Nodes int `json:"nodes,omitempty"`
}

func (f folder) inodes() (inodes [2]uint64) {
	for i, path := range []string{filepath.Dir(string(f)), string(f)} {
		if info, err := os.Stat(path); err == nil {
			inodes[i] = info.Sys().(*syscall.Stat_t).Ino
		}
	}
	return inodes
}

// readClaim reads cluster.json. Found is false if that is damaged, or missing as in a folder of the first release.
func (f folder) readClaim() (c claim, found bool) {
	err := atomicfile.ReadJSON(f.path(claimFile), &c)
	return c, err == nil && c.Format == claimFormat
}

func (f folder) isCopy() bool {
	c, found := f.readClaim()
	return found && c.Inodes != f.inodes()
}

// currentClaim returns this folder's claim. A folder without a claim file claims the versions on its disk.
func (f folder) currentClaim() (claim, error) {
	c, found := f.readClaim()
	switch {
	case !found:
		ids, err := f.list()
		return claim{Versions: ids}, err
	case c.Inodes != f.inodes():
		return claim{Nodes: c.Nodes}, nil
	}
	return c, nil
}

func (r *Releaser) updateClaim(change func(*claim)) error {
	r.claiming.Lock()
	defer r.claiming.Unlock()
	c, err := r.folder.currentClaim()
	if err != nil {
		return err
	}
	change(&c)
	c.Format, c.Inodes = claimFormat, r.folder.inodes()
	return atomicfile.WriteJSON(r.folder.path(claimFile), c)
}

// openClaim runs at startup. It loads the word that names this folder's indexes (see markFile), and writes the claim file if that is
// missing. If the data folder is a copy, its versions on the cluster become unfit, because their indexes still belong to the
// original.
func (r *Releaser) openClaim() error {
	if c, _ := r.folder.readClaim(); c.Format > claimFormat {
		return formatversion.TooNew("versions/"+claimFile, c.Format, claimFormat)
	}
	var marked bool
	r.mark, marked = r.folder.readMark()
	if _, claimed := r.folder.readClaim(); marked && !claimed {
		if err := r.updateClaim(func(*claim) {}); err != nil {
			r.opts.Log.Warn("could not record which indexes are this folder's", "error", err)
		}
	}
	for _, id := range r.active.versions() {
		if r.folder.belongsToOriginal(id) {
			r.unfit[id] = errCopied
		}
	}
	return nil
}

// belongsToOriginal reports whether a version's index was made by another data folder.
func (f folder) belongsToOriginal(id string) bool {
	c, err := f.currentClaim()
	return err == nil && f.onCluster(id) && !slices.Contains(c.Versions, id)
}

// claimIndex records the version before its index is made, so that an index left by a crash is recognized and deleted later.
func (b *build) claimIndex(ctx context.Context) error {
	usage, err := b.usage(ctx, b.config, "")
	if err != nil {
		return err
	}
	if err := b.folder.writeMark(b.mark); err != nil {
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

// countNodes returns how many data nodes the cluster has, and an error if it has had more. The cluster's health does not show the
// loss: it stays green, since the number of replicas shrinks to fit.
func (f folder) countNodes(ctx context.Context, c *index.Cluster) (int, error) {
	usage, err := c.Usage(ctx, "")
	if err != nil {
		return 0, err
	}
	if own, _ := f.readClaim(); usage.Nodes < own.Nodes {
		return usage.Nodes, fmt.Errorf("the OpenSearch cluster has lost %s of %d, so another loss may stop search; bring them back, "+
			"or accept the smaller cluster with `freshet build`, after lowering index.replicas if it has no node for each copy",
			textfmt.Count(own.Nodes-usage.Nodes, "data node"), own.Nodes)
	}
	return usage.Nodes, nil
}

// noteNodes remembers that a node has joined, so that its loss is noticed.
func (r *Releaser) noteNodes(nodes int) {
	if own, found := r.folder.readClaim(); !found || nodes <= own.Nodes || r.folder.isCopy() {
		return
	}
	if err := r.updateClaim(func(c *claim) { c.Nodes = max(c.Nodes, nodes) }); err != nil {
		r.opts.Log.Warn("could not record the cluster's nodes", "error", err)
	}
}
