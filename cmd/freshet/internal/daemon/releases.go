package daemon

import (
	"context"

	"freshet/cmd/freshet/internal/release"
)

// The operations on versions.
var (
	Build    = operation("build", (*Daemon).buildByHand)
	Rollback = operation("rollback", (*Daemon).rollback)
	Versions = operation("versions", (*Daemon).versions)
	Compare  = operation("compare", (*Daemon).compare)
)

func (d *Daemon) buildByHand(ctx context.Context, request release.Request, progress Progress) (release.Outcome, error) {
	request.Cause, request.Progress = release.Manual, progress
	return d.releaser.Build(ctx, request)
}

func (d *Daemon) rollback(ctx context.Context, _ None, _ Progress) (release.Outcome, error) {
	return d.releaser.Rollback(ctx)
}

func (d *Daemon) versions(context.Context, None, Progress) ([]release.Version, error) {
	return d.releaser.Versions()
}

func (d *Daemon) compare(_ context.Context, names [2]string, _ Progress) (release.Difference, error) {
	return d.releaser.Compare(names[0], names[1])
}
