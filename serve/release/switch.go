package release

import (
	"context"
	"slices"

	"freshet/index"
	"freshet/internal/atomicfile"
	"freshet/internal/journal"
)

func (b *build) seal() error {
	m := b.candidate.Manifest
	m.Verdicts, m.Forced, m.Note = b.outcome.Verdicts, len(b.outcome.Failed()) > 0, b.Note
	if err := m.Write(b.dir); err != nil {
		return err
	}
	named := b.folder.path(m.ID)
	if err := atomicfile.Rename(b.dir, named); err != nil {
		return err
	}
	b.dir = named
	return nil
}

func (b *build) goLive(ctx context.Context) error {
	// Check once more that the candidate is alive, that it has the whole change log, and that its files are unchanged.
	if _, err := b.candidate.Memory(ctx); err != nil {
		return err
	}
	if err := b.server.Sync(ctx, b.candidate); err != nil {
		return err
	}
	if _, err := index.Verify(b.dir); err != nil {
		b.outcome.Verdicts = slices.DeleteFunc(b.outcome.Verdicts, func(v journal.Verdict) bool { return v.Gate == journal.IntegrityGate })
		return b.judge(index.JudgeIntegrity(index.Manifest{}, 0, err))
	}
	b.switching.Lock()
	defer b.switching.Unlock()
	if err := b.checkHold(); err != nil {
		return err
	}
	old := b.current()
	next := activeVersions{Live: b.outcome.Version, Held: old.Held && b.Cause != Manual}
	// The build has silently replaced any segment that it found damaged, so the old versions are verified too.
	if at := slices.IndexFunc(old.versions(), func(id string) bool { return b.verifyFit(id, b.dir) == nil }); at >= 0 {
		next.Standby = old.versions()[at]
	}
	b.finishOutcome(journal.Released)
	if b.outcome.Previous = old.Live; len(b.outcome.Failed()) > 0 {
		b.outcome.Kind = journal.Forced
	}
	// Journal first: no version serves without its verdicts on the record.
	if err := b.record(b.outcome); err != nil {
		return err
	}
	// Even a write that fails may have reached the disk, so the folder stays from here on.
	b.dir = ""
	if err := b.setActive(next, b.candidate); err != nil {
		return err
	}
	if b.serving.Load() {
		b.candidate = nil
	}
	return nil
}
