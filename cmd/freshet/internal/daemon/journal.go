package daemon

import (
	"os"
	"path/filepath"

	"freshet/internal/journal"
	"freshet/internal/store"
)

// openJournal must come before the store is created: a store without a journal shows that the journal was lost.
func openJournal(dir string) (*journal.Journal, error) {
	open := journal.Open
	if _, err := os.Stat(filepath.Join(dir, store.FileName)); err == nil {
		open = journal.Reopen
	}
	return open(filepath.Join(dir, journalFolder))
}
