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

// The measurements for the gates on disk and memory, which lie partly in the cluster for a version that does.

// A build on a cluster needs so many times the pages' packed size: here for its spool, and there for each copy, merges included.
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
	here := index.JudgeSpace("disk", spoolFactor*b.plan.Bytes, free)
	there := index.JudgeSpace("the cluster's disks", copyFactor*b.plan.Bytes*int64(1+b.config.Index.Replicas), nodes.DiskFree)
	if *here.Value*there.Limit > *there.Value*here.Limit {
		return here, nil
	}
	return there, nil
}

// memoryGate judges the search process and, on a cluster, what a node holds for the index: heap, and the files of a shard, which it maps.
func (b *build) memoryGate(ctx context.Context, c candidate) (journal.Verdict, error) {
	limit := b.config.Gates.MaxMemory.Bytes
	footprint, err := c.MemoryUse(ctx)
	if err != nil || !b.onCluster() {
		return index.JudgeMemory(footprint.Resident, limit), err
	}
	u, err := b.usage(ctx, b.config, b.candidate.Manifest.Index)
	if err != nil {
		return journal.Verdict{}, err
	}
	shard := u.Disk / int64(b.config.Index.Shards)
	v := index.JudgeMemory(footprint.Resident+u.Heap+shard, limit)
	v.Detail += fmt.Sprintf(" (in the cluster: %s for a shard's files and %s of heap; its nodes use %s of their %s of heap)",
		textfmt.Bytes(shard), textfmt.Bytes(u.Heap), textfmt.Bytes(u.HeapUsed), textfmt.Bytes(u.HeapMax))
	return v, nil
}

// roomGate judges all search processes together. With no daemon, live and standby have none, so it takes the sizes that their own gates measured.
func (b *build) roomGate(ctx context.Context) journal.Verdict {
	together, room := b.server.Memory(ctx)
	for _, id := range b.current().versions() {
		m, _ := index.ReadManifest(b.folder.path(id))
		for _, v := range m.Verdicts {
			if v.Gate == journal.MemoryGate && v.Value != nil && !b.serving.Load() && !m.OnCluster() && m.CheckFormat() == nil {
				together += int64(*v.Value)
			}
		}
	}
	return index.JudgeRoom(together, room)
}
