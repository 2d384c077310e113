package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"freshet/cmd/freshet/internal/control"
	"freshet/internal/atomicfile"
	"freshet/internal/backup"
	"freshet/internal/config"
	"freshet/internal/disk"
	"freshet/internal/journal"
	"freshet/internal/store"
)

// Restored tells what Restore did.
type Restored struct {
	backup.Restored
	store.Carried
	// Unknown says why some removals since the backup may not have been carried over, or is empty.
	Unknown string
}

// Restore replaces what is in a data folder with a backup, and carries over the removals that its journal has since.
func Restore(ctx context.Context, file, dir string) (done Restored, err error) {
	if err := disk.CheckOwner(dir); err != nil {
		return done, err
	}
	if !mayRestoreInto(dir) {
		return done, fmt.Errorf("%s is not empty, and is no Freshet data folder; name the right one, or an empty one, with --data", dir)
	}
	inUse := fmt.Errorf("%s is in use; stop the daemon, then restore", dir)
	if _, err := whoHolds.callWith(ctx, control.Remote(dir), None{}, func(string) {}); err == nil {
		return done, inUse // its store may be deleted, and the lock with it
	}
	done.Restored, err = backup.Restore(file, dir, func(unpacked string, label backup.Label) error {
		return done.carryOver(dir, unpacked, label.Made)
	})
	if errors.Is(err, store.ErrLocked) {
		return done, inUse
	}
	return done, err
}

// mayRestoreInto is true for a data folder, an empty or missing one, and what a restore that was cut short has left.
func mayRestoreInto(dir string) bool {
	entries, _ := os.ReadDir(dir) // restoring meets the same error
	return CheckFolder(dir) == nil || len(backup.Earlier(dir)) > 1 || !slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return e.Name() != "lost+found" && !strings.HasPrefix(e.Name(), atomicfile.TempPrefix)
	})
}

func (r *Restored) carryOver(dir, unpacked string, made time.Time) error {
	var lines []journal.Removal
	if lines, r.Unknown = laterRemovals(dir, made); !journal.Exists(filepath.Join(dir, journalFolder)) && len(lines) == 0 {
		return nil
	}
	// A whole journal is kept, or the days since the backup would pass for quiet ones.
	// This is asked before the removals are carried over, which adds lines to the backup's journal.
	keepJournal := journal.Continues(filepath.Join(dir, journalFolder), filepath.Join(unpacked, journalFolder))
	d, err := open(unpacked, config.Default())
	if err != nil {
		return err
	}
	r.Carried, err = d.store.CarryOver(lines)
	for _, source := range r.Emptied {
		_, undropped := d.crawler.Drop(source)
		err = errors.Join(err, undropped)
	}
	if err := errors.Join(err, d.close()); err != nil || !keepJournal {
		return err
	}
	// The reports were frozen from that journal, so they go with it. So do the checkers' tokens, or a revoked one would work again.
	if tokens, err := os.ReadFile(filepath.Join(dir, "watchers.json")); err == nil && json.Valid(tokens) {
		if err := atomicfile.WriteBytes(filepath.Join(unpacked, "watchers.json"), tokens); err != nil {
			return err
		}
	}
	return errors.Join(replaceFolder(unpacked, dir, journalFolder), replaceFolder(unpacked, dir, "reports"))
}

// laterRemovals reads the removals since a backup from every journal in a data folder, and says why some may be missing.
func laterRemovals(dir string, made time.Time) (lines []journal.Removal, unknown string) {
	// A line bears the time at which its transaction began, which may be before a backup that does not hold it.
	const overlap = time.Hour
	for _, folder := range backup.Earlier(dir) {
		for line, err := range journal.Read[journal.Removal](filepath.Join(folder, journalFolder), made.Add(-overlap), time.Now().AddDate(1, 0, 0)) {
			if err == nil {
				lines = append(lines, line)
			}
		}
	}
	slices.SortStableFunc(lines, func(a, b journal.Removal) int { return a.At.Compare(b.At) })
	if err := journal.CheckSince[journal.Removal](filepath.Join(dir, journalFolder), made); err != nil {
		unknown = err.Error()
	}
	return lines, unknown
}

// replaceFolder puts a copy of a folder of from in place of that of to, if from has one.
func replaceFolder(to, from, name string) error {
	if _, err := os.Stat(filepath.Join(from, name)); err != nil {
		return nil
	}
	if err := os.RemoveAll(filepath.Join(to, name)); err != nil {
		return err
	}
	return atomicfile.CopyFolder(filepath.Join(to, name), filepath.Join(from, name))
}
