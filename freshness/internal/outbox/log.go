package outbox

import (
	"fmt"
	"time"

	"freshet/internal/store"
)

// logLength is how many attempts are remembered.
const logLength = 10_000

// Outcome is how an attempt ended.
type Outcome string

// Only a Failed message is tried again. A message is Withdrawn if its items or its recipient are gone.
const (
	Delivered Outcome = "delivered"
	Failed    Outcome = "failed"
	Withdrawn Outcome = "withdrawn"
	GivenUp   Outcome = "given up"
)

// Attempt is the result of sending a message once.
type Attempt struct {
	Outcome Outcome `json:"outcome"`
	// Items is how many were sent, and Status the answer, if one came.
	Items   int    `json:"items"`
	Status  int    `json:"status,omitempty"`
	Problem string `json:"problem,omitempty"`
	// RetryAfter is the pause that the recipient asked for.
	RetryAfter time.Duration `json:"retry_after_ns,omitempty"`
}

// LogEntry is an attempt in the log.
type LogEntry struct {
	At       time.Time `json:"at"`
	Delivery string    `json:"delivery"`
	To       string    `json:"to"`
	// Try counts the message's attempts so far.
	Try int `json:"try"`
	Attempt
}

var (
	logEntries = store.NewTable[LogEntry]("outbox.log")
	logCount   = store.NewTable[int]("outbox.count")
)

func logKey(number int) string { return fmt.Sprintf("%020d", number) }

func record(tx *store.Tx, m Message, attempt Attempt) error {
	count, _, err := logCount.Get(tx, "log")
	if err != nil {
		return err
	}
	if err := logEntries.Put(tx, logKey(count), LogEntry{time.Now(), m.ID, m.To, m.Attempts, attempt}); err != nil {
		return err
	}
	if err := logEntries.Delete(tx, logKey(count-logLength)); err != nil {
		return err
	}
	return logCount.Put(tx, "log", count+1)
}

// Log returns the latest attempts, oldest first: for one recipient, or for all if to is empty.
func Log(tx *store.Tx, to string, limit int) ([]LogEntry, error) {
	var found []LogEntry
	err := logEntries.Scan(tx, "", func(_ string, line LogEntry) bool {
		if to == "" || line.To == to {
			found = append(found, line)
		}
		return true
	})
	return found[max(0, len(found)-limit):], err
}
