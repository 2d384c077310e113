package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/datadir"
	"freshet/internal/disk"
	"freshet/internal/formatversion"
	"freshet/internal/notify"
	"freshet/internal/rights"
)

const (
	// keyPrefix tells our keys from other credentials, for us and for scanners of leaked secrets.
	keyPrefix = "freshet_"
	// keysFormat is the number of the layout of keys.json.
	keysFormat = 1
)

var keyName = regexp.MustCompile(`^[\pL\pN][\pL\pN._@-]{0,63}$`)

// Key lets a script search as a signed-in visitor. Its secret is shown once, and never stored.
type Key struct {
	// ID is not given again to a later key of the same name.
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Groups  []string  `json:"groups"`
	Created time.Time `json:"created"`
}

func (k Key) visitor() rights.Visitor { return rights.Visitor{SignedIn: true, Groups: k.Groups} }

type storedKey struct {
	Key
	SHA256 []byte `json:"sha256"`
}

type keyFile struct {
	Format int         `json:"format"`
	Keys   []storedKey `json:"keys"`
	// CookieSecret seals the visitors' cookies.
	CookieSecret string `json:"cookie_secret,omitempty"`
	// StandsInFor is, on a replica, the fingerprint of the daemon's secret while it has only one of its own.
	StandsInFor string `json:"stands_in_for,omitempty"`
}

// Keys keeps the scripts' keys and the secret of the cookies in admin/visitors/keys.json. No backup holds that file,
// so a restore brings no revoked key back. Only the process that holds the data folder may use one.
type Keys struct {
	SignOuts SignOuts

	path    string
	reserve *disk.Reserve

	mu sync.Mutex
	// file is nil until it has been read. It is replaced, never changed.
	file *keyFile
}

// NewKeys returns the keys of a data folder. The reserve, which may be nil, lets a key be revoked on a full disk.
func NewKeys(dataDir string, reserve *disk.Reserve) *Keys {
	return &Keys{
		path: filepath.Join(dataDir, datadir.Admin, "visitors", "keys.json"), reserve: reserve,
		SignOuts: SignOuts{Added: notify.New(), ended: map[salt]signOut{}},
	}
}

// Add makes a key, and returns its secret.
func (k *Keys) Add(name string, groups []string) (key Key, secret string, err error) {
	if !keyName.MatchString(name) {
		return key, "", fmt.Errorf("%q cannot name a key; use up to 64 letters, digits, dots and hyphens, such as wiki-bot", name)
	}
	if err := CheckGroups(groups); err != nil {
		return key, "", err
	}
	key = Key{ID: rand.Text(), Name: name, Groups: append([]string{}, slices.Compact(slices.Sorted(slices.Values(groups)))...), Created: time.Now().UTC()}
	secret = keyPrefix + rand.Text()
	return key, secret, k.change(func(f *keyFile) error {
		if slices.ContainsFunc(f.Keys, func(other storedKey) bool { return other.Name == name }) {
			return fmt.Errorf("there is already a key named %s; revoke it first, or choose another name", name)
		}
		f.Keys = append(f.Keys, storedKey{key, digest(secret)})
		return nil
	})
}

// CheckGroups says why a list cannot be the groups of a visitor.
func CheckGroups(groups []string) error {
	for _, group := range groups {
		if err := rights.CheckGroup(group); err != nil {
			return err
		}
	}
	return nil
}

// Revoke holds from the next request.
func (k *Keys) Revoke(name string) error {
	return k.change(func(f *keyFile) error {
		i := slices.IndexFunc(f.Keys, func(key storedKey) bool { return key.Name == name })
		if i < 0 {
			return fmt.Errorf("no key is named %q; `freshet keys list` shows them", name)
		}
		f.Keys = slices.Delete(f.Keys, i, i+1)
		return nil
	})
}

// List returns the keys, the oldest first.
func (k *Keys) List() (keys []Key, err error) {
	f, err := k.read()
	for _, key := range f.Keys {
		keys = append(keys, key.Key)
	}
	return keys, err
}

// Presented returns the ID of the key that a context's request came with, or "".
func (*Keys) Presented(ctx context.Context) string { return Of(ctx).KeyID }

// Holder returns the visitor that the key with an ID stands for, unless it is revoked.
func (k *Keys) Holder(id string) (v rights.Visitor, valid bool, err error) {
	f, err := k.read()
	for _, key := range f.Keys {
		if key.ID == id {
			return key.visitor(), true, nil
		}
	}
	return v, false, err
}

// EndSessions signs every visitor out, by forgetting the secret that sealed their cookies.
func (k *Keys) EndSessions() error {
	return k.change(func(f *keyFile) error {
		f.CookieSecret = rand.Text()
		return nil
	})
}

func (k *Keys) check(secret string) (Key, error) {
	f, err := k.read()
	if err != nil {
		return Key{}, err
	}
	sum := digest(secret)
	for _, key := range f.Keys {
		if subtle.ConstantTimeCompare(key.SHA256, sum) == 1 {
			return key.Key, nil
		}
	}
	return Key{}, ErrBadKey
}

// CookieSecret makes one if there is none.
func (k *Keys) CookieSecret() (secret string, err error) {
	if f, err := k.read(); err != nil || f.CookieSecret != "" {
		return f.CookieSecret, err
	}
	err = k.change(func(f *keyFile) error {
		if f.CookieSecret == "" {
			f.CookieSecret = rand.Text()
		}
		secret = f.CookieSecret
		return nil
	})
	return secret, err
}

func digest(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

func (k *Keys) read() (keyFile, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.load()
}

func (k *Keys) load() (f keyFile, err error) {
	if k.file != nil {
		return *k.file, nil
	}
	data, err := os.ReadFile(k.path)
	switch {
	case errors.Is(err, os.ErrNotExist):
	case err != nil:
		return keyFile{}, err
	default:
		if err := json.Unmarshal(data, &f); f.Format > keysFormat {
			return keyFile{}, formatversion.TooNew(k.path, f.Format, keysFormat)
		} else if err != nil {
			return keyFile{}, fmt.Errorf("%s is damaged (%w); delete it, and add the keys again", k.path, err)
		}
	}
	k.file = new(f)
	return f, nil
}

func (k *Keys) change(edit func(*keyFile) error) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	f, err := k.load()
	if err != nil {
		return err
	}
	f.Format, f.Keys = keysFormat, slices.Clone(f.Keys)
	if err := edit(&f); err != nil {
		return err
	}
	if err = k.write(f); err == nil {
		k.file = &f
	}
	return err
}

func (k *Keys) write(f keyFile) error {
	return k.reserve.Spend(func() error {
		if err := os.MkdirAll(filepath.Dir(k.path), 0o700); err != nil {
			return err
		}
		return atomicfile.WriteJSON(k.path, f)
	})
}
