package signin

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"freshet/crawl/source/credentials"
	"freshet/internal/atomicfile"
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

// Keyring keeps each source's credentials in a file of its own, which only its owner can read. They are not in the store, because
// that goes into backups and keeps deleted values in its free pages. It is safe for concurrent use.
type Keyring struct {
	dir string
	// lender is set on a worker, which keeps nothing.
	lender Lender

	mu       sync.Mutex
	accounts map[string]*Account // by source
}

const fileFormat = 1

type file struct {
	Format      int                     `json:"format"`
	Source      string                  `json:"source"`
	Credentials credentials.Credentials `json:"credentials"`
	State       State                   `json:"state"`
}

// OpenKeyring reads the keyring in a folder, which is made when it is first needed. A file that cannot be read counts as lost.
func OpenKeyring(dir string) *Keyring {
	k := &Keyring{dir: dir, accounts: map[string]*Account{}}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		var f file
		path := filepath.Join(dir, entry.Name())
		if atomicfile.ReadJSON(path, &f) == nil && f.Format == fileFormat && path == k.path(f.Source) {
			k.keep(f)
		}
	}
	return k
}

func (k *Keyring) path(source string) string {
	return filepath.Join(k.dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(source))))
}

func (k *Keyring) keep(f file) {
	a := NewAccount(f.Source, f.Credentials)
	a.known, a.save = f.State, func(s State) error {
		f.State = s
		return atomicfile.WriteJSON(k.path(f.Source), f)
	}
	a.twins = func() []*Account {
		k.mu.Lock()
		defer k.mu.Unlock()
		return k.holders(f.Source, f.Credentials)
	}
	if twins := k.holders(f.Source, f.Credentials); len(twins) > 0 {
		a.busy = twins[0].busy
	}
	k.accounts[f.Source] = a
}

// holders returns the accounts that have these credentials at a source's origin.
func (k *Keyring) holders(source string, c credentials.Credentials) (found []*Account) {
	for other, a := range k.accounts {
		if weburl.Origin(other) == weburl.Origin(source) && a.credentials.Equal(c) {
			found = append(found, a)
		}
	}
	return found
}

// Account returns a source's account. If its credentials are lost, the account makes no request, and says so.
func (k *Keyring) Account(source string) *Account {
	if k.lender != nil {
		return &Account{lender: k.lender}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if a := k.accounts[source]; a != nil {
		return a
	}
	lost := NewAccount(source, credentials.Credentials{})
	lost.known = State{Stopped: true, Problem: i18n.New("signin.stopped", "cause", i18n.New("signin.lost"))}
	return lost
}

// Holds reports whether a source has just these credentials.
func (k *Keyring) Holds(source string, c credentials.Credentials) bool {
	return k.Account(source).credentials.Equal(c)
}

// Put gives a source credentials. They are tried even if they have been refused before.
func (k *Keyring) Put(source string, c credentials.Credentials) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := os.MkdirAll(k.dir, 0o700); err != nil {
		return err
	}
	k.retire(source)
	f := file{Format: fileFormat, Source: source, Credentials: c}
	if err := atomicfile.WriteJSON(k.path(source), f); err != nil {
		return err
	}
	for _, twin := range k.holders(source, c) {
		if err := twin.update(func(s *State) { s.Stopped, s.Tries, s.Problem = false, 0, i18n.Message{} }); err != nil {
			return err
		}
	}
	k.keep(f)
	return nil
}

// Delete deletes a source's credentials, if it has any.
func (k *Keyring) Delete(source string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.retire(source)
	if err := os.Remove(k.path(source)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

func (k *Keyring) retire(source string) {
	if a := k.accounts[source]; a != nil {
		a.retire()
		delete(k.accounts, source)
	}
}
