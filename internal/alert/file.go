package alert

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"freshet/internal/formatversion"
)

const (
	// FileName is the ledger's place in the data folder.
	FileName = "alerts.json"
	format   = 1
)

func newLedger() *ledger {
	return &ledger{Format: format, Heard: map[Kind]time.Time{}, Marks: map[string]*mark{}}
}

// readLedger begins afresh if the file is damaged: an alert told twice is better than a search that does not start.
func readLedger(path string) (*ledger, error) {
	l := newLedger()
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return l, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the alerts: %w", err)
	}
	err = json.Unmarshal(data, l)
	switch {
	case l.Format > format:
		return nil, formatversion.TooNew(path, l.Format, format)
	case err != nil || l.Heard == nil || l.Marks == nil || slices.Contains(l.Episodes, nil):
		slog.Warn("the record of alerts is damaged, so open troubles will be told again", "path", path)
		return newLedger(), nil
	}
	return l, nil
}
