package daemon

import (
	"context"
	"log/slog"
	"slices"

	"freshet/internal/config"
	"freshet/internal/page"
	"freshet/serve/release"
)

// The operations on versions.
var (
	Build    = operation("build", (*Daemon).buildByHand)
	Rollback = operation("rollback", (*Daemon).rollback)
	Versions = operation("versions", (*Daemon).versions)
	Compare  = operation("compare", (*Daemon).compare)
)

func (d *Daemon) buildByHand(ctx context.Context, request release.Request, progress Progress) (release.Outcome, error) {
	if d.service != nil {
		// A change of engine or of a gate's limit needs no restart.
		cfg, err := config.Load(d.dir)
		if err != nil {
			return release.Outcome{}, err
		}
		d.releaser.Configure(cfg)
	}
	request.Cause = release.Manual
	return d.build(ctx, request, progress)
}

// build is every build that the daemon asks for.
func (d *Daemon) build(ctx context.Context, request release.Request, progress Progress) (release.Outcome, error) {
	defer d.stirProbe()
	defer progress("")
	request.Progress = func(step string) { progress("building: " + step) }
	outcome, err := d.releaser.Build(ctx, request)
	if err != nil {
		return outcome, err
	}
	if err := d.forgetRemoved(); err != nil {
		slog.Warn("could not forget the pages that were removed long ago", "error", err)
	}
	if d.service != nil {
		slog.Info("released", "version", outcome.Version, "pages", *outcome.Pages, "seconds", outcome.Seconds, "cause", request.Cause)
	}
	return outcome, nil
}

func (d *Daemon) rollback(ctx context.Context, _ None, _ Progress) (release.Outcome, error) {
	defer d.stirProbe()
	return d.releaser.Rollback(ctx)
}

func (d *Daemon) versions(context.Context, None, Progress) ([]release.Version, error) {
	return d.releaser.Versions()
}

// compare leaves out the control pages, which differ in every version and are not the operator's.
func (d *Daemon) compare(_ context.Context, names [2]string, _ Progress) (release.Difference, error) {
	diff, err := d.releaser.Compare(names[0], names[1])
	diff.Added, diff.Changed = slices.DeleteFunc(diff.Added, page.BuiltIn), slices.DeleteFunc(diff.Changed, page.BuiltIn)
	diff.Removed = slices.DeleteFunc(diff.Removed, func(a release.Absent) bool { return page.BuiltIn(a.URL) })
	return diff, err
}
