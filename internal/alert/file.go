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
	// fileName is the state's file in the data folder.
	fileName = "alerts.json"
	format   = 1
)

func newState() *state {
	return &state{Format: format, LastEvent: map[Kind]time.Time{}, Cursors: map[string]*cursor{}}
}

// readState begins afresh if the file is damaged: an alert sent twice is better than a search that does not start.
func readState(path string) (*state, error) {
	l := newState()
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
	case err != nil || l.LastEvent == nil || l.Cursors == nil || slices.Contains(l.Incidents, nil):
		slog.Warn("the record of alerts is damaged, so open troubles will be told again", "path", path)
		return newState(), nil
	}
	return l, nil
}
