package release

import (
	"context"
	"fmt"

	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/disk"
	"freshet/internal/journal"
	"freshet/internal/textfmt"
)

// The gates on disk and memory. For a version on a cluster they measure the cluster's nodes too.

// The disk space that a build on a cluster needs, in multiples of the pages' packed size:
// spoolFactor on this machine, and copyFactor in the cluster for each copy of the index, merges included.
const spoolFactor, copyFactor = 3, 14

func (b *build) onCluster() bool { return b.config.Index.Engine == config.OpenSearch }

// diskGate judges whichever is shorter of space: this disk or the cluster's. It is also a build's first request to the cluster.
func (b *build) diskGate(ctx context.Context) (journal.Verdict, error) {
	free, err := disk.Free(string(b.folder))
	if err != nil || !b.onCluster() {
		return index.JudgeDisk(b.plan.Bytes, free), err
	}
	nodes, err := b.usage(ctx, b.config, "")
	if err != nil {
		return journal.Verdict{}, err
	}
	local := index.JudgeSpace("disk", spoolFactor*b.plan.Bytes, free)
	remote := index.JudgeSpace("the cluster's disks", copyFactor*b.plan.Bytes*int64(1+b.config.Index.Replicas), nodes.DiskFree)
	if *local.Value*remote.Limit > *remote.Value*local.Limit {
		return local, nil
	}
	return remote, nil
}

// memoryGate judges the search process and, on a cluster, the heap that its nodes hold for the index.
func (b *build) memoryGate(ctx context.Context, c candidate) (journal.Verdict, error) {
	limit := b.config.Gates.MaxMemory.Bytes
	held, err := c.Memory(ctx)
	if err != nil || !b.onCluster() {
		return index.JudgeMemory(held, limit), err
	}
	u, err := b.usage(ctx, b.config, b.candidate.Manifest.Index)
	if err != nil {
		return journal.Verdict{}, err
	}
	v := index.JudgeMemory(held+u.Heap, limit)
	v.Detail += fmt.Sprintf(" (in the cluster: %s of heap; its nodes use %s of their %s of heap)",
		textfmt.Bytes(u.Heap), textfmt.Bytes(u.HeapUsed), textfmt.Bytes(u.HeapMax))
	return v, nil
}

// roomGate checks that the candidate, live and standby fit in memory together. With no daemon the last two are not running,
// so it takes the sizes that their memory gates measured when they were built.
func (b *build) roomGate(ctx context.Context) journal.Verdict {
	together, available := b.server.Memory(ctx)
	for _, id := range b.current().versions() {
		m, _ := index.ReadManifest(b.folder.path(id))
		for _, v := range m.Verdicts {
			if v.Gate == journal.MemoryGate && v.Value != nil && !b.serving.Load() && !m.OnCluster() && m.CheckFormat() == nil {
				together += int64(*v.Value)
			}
		}
	}
	return index.JudgeRoom(together, available)
}
