package daemon

import (
	"context"
	"errors"

	"freshet/cmd/freshet/internal/backup"
	"freshet/cmd/freshet/internal/control"
)

// Backup sends the installation down the named stream, while everything goes on.
var Backup = operation("backup", func(d *Daemon, ctx context.Context, stream string, _ Progress) (None, error) {
	conn, err := control.Send(d.dir, stream)
	if err != nil {
		return None{}, err
	}
	// A caller that stops reading must not hold the store's snapshot open past its own end.
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	return None{}, errors.Join(backup.Write(ctx, conn, d.dir, d.store, d.journal), conn.Close())
})
