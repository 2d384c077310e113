package daemon

import (
	"context"
	"errors"
	"slices"

	"freshet/cmd/freshet/internal/control"
	"freshet/internal/backup"
	"freshet/internal/store"
)

// VerifyStore fails on damage that only a backup can mend, so that the last sound one is not replaced.
var VerifyStore = operation("verify store", func(d *Daemon, _ context.Context, _ None, _ Progress) (None, error) {
	_, damaged, err := d.store.Check()
	if err == nil && slices.ContainsFunc(damaged, func(damage store.Damage) bool { return !damage.IsContent() }) {
		err = store.ErrDamaged
	}
	return None{}, err
})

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
