package transparency

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"freshet/internal/formatversion"
	"freshet/internal/timeutil"
)

const (
	counterFormat = 1
	// A replica counts by the quarter of an hour, since in every zone an hour begins with one.
	quarter = 15 * time.Minute
	// flushEvery bounds the time for which a power cut can lose counts.
	flushEvery = time.Minute
	// deliverEvery keeps the running month's figure current.
	deliverEvery = time.Second
)

// Counts is all that a replica tells of its visitors' searches. Totals only grow, so it does no harm if they are delivered twice.
type Counts struct {
	Counter string `json:"counter"`
	// Floor is the start of an hour. No search will be added to an earlier one.
	Floor time.Time `json:"floor,omitzero"`
	// Settled is the last Floor that has had its receipt. The counts from before it are no longer here.
	Settled  time.Time      `json:"settled,omitzero"`
	Quarters []QuarterCount `json:"quarters"`
	// Stopped says that no search is being answered any more.
	Stopped bool `json:"stopped,omitempty"`
}

// QuarterCount is the number of searches in the quarter of an hour that begins At. Short is as in journal.ReplicaQueries.
type QuarterCount struct {
	At    time.Time `json:"at"`
	Total int64     `json:"total"`
	Short bool      `json:"short,omitempty"`
}

// CountsReceipt says that the hours before the Floor of some Counts are in the journal. It gives the daemon's time and hour.
type CountsReceipt struct {
	Now  time.Time `json:"now"`
	Hour time.Time `json:"hour"`
}

type counterFile struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	Counts
	// Skew is how far the daemon's clock is ahead of ours, and Saved is by the daemon's.
	Skew  time.Duration `json:"skew"`
	Saved time.Time     `json:"saved"`
	// Boot is new at each start of the machine.
	Boot string `json:"boot"`
}

// ReplicaCounter counts a replica's searches, and keeps each count until the daemon has journalled it.
//
// Its small file is overwritten in place at each search and seldom flushed. So a search costs microseconds, and its count
// outlives the process, though not the machine; after a crash of that, the count is marked as short.
type ReplicaCounter struct {
	mu      sync.Mutex
	file    *os.File
	state   counterFile
	failing bool
}

// bootID is empty where the system has none. Any crash is then taken for the machine's.
var bootID = func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
}

// OpenReplicaCounter goes on from the counts in a file, unless they are damaged or, as in a copied folder, another replica's.
// The report then has no data for the hours that the daemon still awaits from them.
func OpenReplicaCounter(path, name string) (*ReplicaCounter, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	c, boot := &ReplicaCounter{file: file}, bootID()
	s := &c.state
	switch err := json.NewDecoder(file).Decode(s); { // the end of a longer state may follow
	case s.Format > counterFormat:
		return nil, errors.Join(formatversion.TooNew(path, s.Format, counterFormat), file.Close())
	case err != nil || s.Name != name:
		*s = counterFile{Format: counterFormat, Name: name, Counts: Counts{Counter: name + "/" + rand.Text()[:8]}}
	case !s.Stopped && (boot == "" || s.Boot != boot):
		c.quarterOf(s.Saved).Short = true
		c.quarterOf(timeutil.Earlier(s.Saved.Add(2*flushEvery), c.now())).Short = true
	}
	s.Stopped, s.Boot = false, boot
	if err := errors.Join(c.write(), file.Sync()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return c, nil
}

func (c *ReplicaCounter) now() time.Time { return time.Now().Add(c.state.Skew).UTC().Round(0) }

func (c *ReplicaCounter) quarterOf(t time.Time) *QuarterCount {
	s, at := &c.state, timeutil.Later(t.Truncate(quarter), c.state.Floor)
	i := slices.IndexFunc(s.Quarters, func(q QuarterCount) bool { return q.At.Equal(at) })
	if i < 0 {
		i, s.Quarters = len(s.Quarters), append(s.Quarters, QuarterCount{At: at})
	}
	return &s.Quarters[i]
}

// Count adds a visitor's search.
func (c *ReplicaCounter) Count() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.quarterOf(c.now()).Total++
	c.save()
}

func (c *ReplicaCounter) write() error {
	c.state.Saved = c.now()
	data, err := json.Marshal(c.state)
	if err == nil {
		_, err = c.file.WriteAt(append(data, '\n'), 0)
	}
	return err
}

func (c *ReplicaCounter) save() {
	err := c.write()
	if err != nil && !c.failing {
		slog.Error("the count of searches cannot be saved, and is kept in memory", "error", err)
	}
	c.failing = err != nil
}

// flush lets searches go on while the disk works.
func (c *ReplicaCounter) flush() {
	c.mu.Lock()
	c.save()
	c.mu.Unlock()
	logFailure(c.file.Sync())
}

// Run delivers the counts until ctx ends, which must be after the last search. Then it delivers them once more, and closes the file.
func (c *ReplicaCounter) Run(ctx context.Context, deliver func(context.Context, Counts) (CountsReceipt, error)) {
	lasting := context.WithoutCancel(ctx) // a delivery that was given up could arrive after the last one
	for flushed := time.Now(); ctx.Err() == nil; _ = timeutil.Sleep(ctx, deliverEvery) {
		c.deliver(lasting, deliver)
		if time.Since(flushed) >= flushEvery {
			flushed = time.Now()
			c.flush()
		}
	}
	c.mu.Lock()
	c.state.Stopped = true
	c.mu.Unlock()
	c.deliver(lasting, deliver)
	c.flush()
	logFailure(c.file.Close())
}

func (c *ReplicaCounter) deliver(ctx context.Context, deliver func(context.Context, Counts) (CountsReceipt, error)) {
	c.mu.Lock()
	sent := c.state.Counts
	sent.Quarters = slices.Clone(sent.Quarters)
	c.mu.Unlock()
	receipt, err := deliver(ctx, sent)
	if err != nil {
		return // the next delivery holds these counts too
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &c.state
	s.Skew, s.Floor, s.Settled = time.Until(receipt.Now), receipt.Hour, sent.Floor
	// What a wrong clock has dated in the future, the daemon has not taken.
	var early QuarterCount
	s.Quarters = slices.DeleteFunc(s.Quarters, func(q QuarterCount) bool {
		future := q.At.After(receipt.Now)
		if future {
			early.Total, early.Short = early.Total+q.Total, early.Short || q.Short
		}
		return future || q.At.Before(sent.Floor)
	})
	if early != (QuarterCount{}) {
		q := c.quarterOf(receipt.Now)
		q.Total, q.Short = q.Total+early.Total, q.Short || early.Short
	}
	if early != (QuarterCount{}) || !sent.Floor.Equal(s.Floor) || len(sent.Quarters) != len(s.Quarters) {
		c.save()
	}
}
