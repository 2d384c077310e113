// Package datadir names the parts of the data folder, and guards against using the wrong folder.
package datadir

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"freshet/internal/config"
	"freshet/internal/disk"
	"freshet/internal/journal"
	"freshet/internal/store"
)

// The entries of the data folder that more than one package must know.
const (
	Journal  = "journal"
	Versions = "versions"
	Reports  = "reports"
	Watchers = "watchers.json"
	// Models holds the models for search by meaning. ChosenModel names one of them, and is missing while none is chosen.
	Models      = "models"
	ChosenModel = "model.json"
	// Vectors holds a file for each model. They can be computed again from the store.
	Vectors = "vectors"
	// Admin holds the operator's credentials, and Run the socket that commands connect to.
	Admin = "admin"
	Run   = "run"
	// Credentials holds those with which sources sign in.
	Credentials = "credentials"
	// Peers lists the workers and replicas that have joined.
	Peers = "peers.json"
	// LostAndFound is there when the data folder is the root of a file system.
	LostAndFound = "lost+found"
)

// service is the data folder of the packaged service.
const service = "/var/lib/freshet"

// Check refuses a path that is most likely mistyped: one that does not exist, or a folder that holds only other things.
// An empty folder is accepted.
func Check(dir string) error {
	if err := refuseRole(dir); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil // opening it will explain the cause
	}
	// Getting a model may be the first thing that is done in a new folder.
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool {
		return slices.Contains([]string{LostAndFound, Models, ChosenModel}, e.Name())
	})
	isOurs := func(e os.DirEntry) bool {
		return e.Name() == store.FileName || e.Name() == config.FileName
	}
	if err == nil && (len(entries) == 0 || journal.Exists(filepath.Join(dir, Journal)) || slices.ContainsFunc(entries, isOurs)) {
		return nil
	}
	advice := "name yours with --data, or start one with `freshet init`"
	if serviceIsElsewhere(dir) {
		advice = "to reach the installed service, add --data " + service
	}
	return fmt.Errorf("there is no Freshet data folder at %s; %s", dir, advice)
}

// Create makes the folder if it is missing. It logs that, since the usual cause is a forgotten --data.
func Create(dir string) error {
	if err := refuseRole(dir); err != nil {
		return err
	}
	return create(dir)
}

func create(dir string) error {
	if err := CheckOwner(dir); err != nil {
		return err
	}
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Explain(dir, err)
	}
	slog.Info("created a new data folder", "path", dir)
	if serviceIsElsewhere(dir) {
		slog.Info("to reach the installed service instead, add --data " + service)
	}
	return nil
}

// Explain adds advice to an error that came from a folder that cannot be written.
func Explain(dir string, err error) error {
	if cause, ok := errors.AsType[*os.PathError](err); ok && !disk.IsFull(err) {
		return fmt.Errorf("cannot write to the data folder %s (%w); make it writable, or choose another with --data", dir, cause)
	}
	return err
}

// OpenJournal must be called before the store is created, because a store without a journal means that the journal was lost.
func OpenJournal(dir string) (*journal.Journal, error) {
	if _, err := os.Stat(filepath.Join(dir, store.FileName)); err == nil {
		return journal.Reopen(filepath.Join(dir, Journal))
	}
	return journal.Open(filepath.Join(dir, Journal))
}

func serviceIsElsewhere(dir string) bool {
	_, err := os.Stat(service)
	return err == nil && dir != service
}
