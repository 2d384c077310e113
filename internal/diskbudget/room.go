package diskbudget

import (
	"fmt"
	"path/filepath"

	"freshet/internal/config"
	"freshet/internal/disk"
	"freshet/internal/store"
	"freshet/internal/textfmt"
)

// Room returns a function that refuses so many more bytes in a data folder if they would keep new pages out.
// It does not open the store, so it works beside the daemon.
func Room(dir string, cfg config.Config) func(bytes int64) error {
	return func(bytes int64) (err error) {
		u := walk(dir)
		if u.Free, u.Capacity, err = disk.Space(dir); err != nil {
			return err
		}
		u.Total += disk.Taken(filepath.Join(dir, store.FileName)) + bytes
		u.Free -= bytes
		u.setLimits(cfg.Disk)
		switch {
		case u.Free < u.Floor:
			return fmt.Errorf("%s more would leave less than %s of the disk free; make room, or lower disk.min_free", textfmt.Bytes(bytes), textfmt.Bytes(u.Floor))
		case u.Budget > 0 && u.Needed() > u.Budget:
			return fmt.Errorf("%s more would not fit in the budget of %s; raise disk.budget", textfmt.Bytes(bytes), textfmt.Bytes(u.Budget))
		}
		return nil
	}
}
