package daemon

import (
	"context"

	"freshet/cmd/freshet/internal/backup"
)

// Backup writes the installation to the file at an absolute path, while everything goes on.
var Backup = operation("backup", func(d *Daemon, ctx context.Context, path string, _ Progress) (None, error) {
	return None{}, backup.Write(ctx, path, d.dir, d.store, d.journal)
})
