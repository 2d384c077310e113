// Package access keeps the operator's credentials: one-time sign-in codes, sessions, and the tokens.
//
// They lie in a folder that only its owner can read, and are read anew for each check:
//
//	admin/token            the token for scripts, on one line
//	admin/metrics-token    the same for the token that only reads /metrics
//	admin/refresh-token    the same for the token that only refreshes sources
//	admin/passes.json      the format, and the SHA-256 and expiry of each code and session
package access

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/datadir"
	"freshet/internal/disk"
	"freshet/internal/formatversion"
)

const (
	// format is the number of the layout of passes.json.
	format = 1

	// CodeLife is how long a sign-in code waits to be used, and SessionLife how long the session then lasts.
	CodeLife    = 15 * time.Minute
	SessionLife = 12 * time.Hour

	credentialsFile = "passes.json"
	// A token shorter than ours was put there by hand, and may be guessable.
	minToken = 26
)

// ErrUnknown means that a secret was never issued, has been used up or has expired.
var ErrUnknown = errors.New("the credential is not valid")

// Scope is what a token opens.
type Scope string

// A monitoring system may hold the token for MetricsOnly, and a site's CI the one for RefreshOnly.
const (
	Everything  Scope = "everything"
	MetricsOnly Scope = "metrics"
	RefreshOnly Scope = "refresh"
)

type kind string

const (
	codeKind    kind = "code"
	sessionKind kind = "session"
)

type credential struct {
	Kind    kind      `json:"kind"`
	SHA256  []byte    `json:"sha256"`
	Expires time.Time `json:"expires"`
}

type credentialList struct {
	Format      int          `json:"format"`
	Credentials []credential `json:"passes"`
}

// Keyring issues and checks credentials. Only the process that holds the store may use one.
type Keyring struct {
	reserve *disk.Reserve
	dir     string
	mu      sync.Mutex
}

// NewKeyring returns the keyring of a data folder. Until something is issued, it admits nobody.
// The reserve, which may be nil, lets the operator sign in on a full disk.
func NewKeyring(dataDir string, reserve *disk.Reserve) *Keyring {
	return &Keyring{dir: filepath.Join(dataDir, datadir.Admin), reserve: reserve}
}

// IssueCode returns a code that Redeem takes once.
func (k *Keyring) IssueCode() (string, error) {
	code, issued := newCredential(codeKind, CodeLife)
	return code, k.change(func(all []credential) ([]credential, error) { return append(all, issued), nil })
}

// Redeem uses up a code, and returns the secret of a new session.
func (k *Keyring) Redeem(code string) (string, error) {
	session, issued := newCredential(sessionKind, SessionLife)
	err := k.change(func(all []credential) ([]credential, error) {
		i := slices.IndexFunc(all, matching(codeKind, code))
		if i < 0 {
			return nil, ErrUnknown
		}
		all[i] = issued
		return all, nil
	})
	if err != nil {
		return "", err
	}
	return session, nil
}

// CheckSession returns nil for a session in force.
func (k *Keyring) CheckSession(session string) error {
	all, err := k.credentials()
	if err == nil && !slices.ContainsFunc(all, matching(sessionKind, session)) {
		return ErrUnknown
	}
	return err
}

// EndSession ends one session.
func (k *Keyring) EndSession(session string) error {
	return k.change(func(all []credential) ([]credential, error) {
		return slices.DeleteFunc(all, matching(sessionKind, session)), nil
	})
}

// EndAll ends every session and unused code. It also mends a damaged file.
func (k *Keyring) EndAll() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.save([]credential{})
}

// Token returns the token of a scope. It makes a new one if there is none, or if rotate is set.
func (k *Keyring) Token(scope Scope, rotate bool) (string, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	token, err := k.token(scope)
	if !rotate && !errors.Is(err, ErrUnknown) {
		return token, err
	}
	token = rand.Text()
	return token, k.write(func() error { return atomicfile.WriteBytes(k.tokenPath(scope), []byte(token+"\n")) })
}

// CheckToken returns the scope of a token in force.
func (k *Keyring) CheckToken(given string) (Scope, error) {
	for _, scope := range []Scope{MetricsOnly, RefreshOnly, Everything} { // a token that was copied into two files gets the lesser
		token, err := k.token(scope)
		switch {
		case errors.Is(err, ErrUnknown):
		case err != nil:
			return MetricsOnly, err
		case subtle.ConstantTimeCompare(digest(token), digest(given)) == 1:
			return scope, nil
		}
	}
	return MetricsOnly, ErrUnknown
}

func (k *Keyring) tokenPath(scope Scope) string {
	if scope == Everything {
		return filepath.Join(k.dir, "token")
	}
	return filepath.Join(k.dir, string(scope)+"-token")
}

func (k *Keyring) token(scope Scope) (string, error) {
	data, err := os.ReadFile(k.tokenPath(scope))
	token := strings.TrimSpace(string(data))
	if errors.Is(err, os.ErrNotExist) || (err == nil && len(token) < minToken) {
		return "", ErrUnknown
	}
	return token, err
}

func digest(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

func newCredential(kind kind, life time.Duration) (secret string, p credential) {
	secret = rand.Text()
	return secret, credential{kind, digest(secret), time.Now().Add(life).UTC()}
}

func matching(kind kind, secret string) func(credential) bool {
	sum := digest(secret)
	return func(p credential) bool { return subtle.ConstantTimeCompare(p.SHA256, sum) == 1 && p.Kind == kind }
}

// credentials returns those that have not expired.
func (k *Keyring) credentials() ([]credential, error) {
	path := filepath.Join(k.dir, credentialsFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var list credentialList
	err = json.Unmarshal(data, &list)
	switch {
	case list.Format > format:
		return nil, fmt.Errorf("%w, or start afresh with `freshet admin sign-out`", formatversion.TooNew(path, list.Format, format))
	case err != nil:
		return nil, fmt.Errorf("%s is damaged (%w); `freshet admin sign-out` starts it afresh", path, err)
	}
	return slices.DeleteFunc(list.Credentials, func(p credential) bool { return !time.Now().Before(p.Expires) }), nil
}

func (k *Keyring) change(edit func([]credential) ([]credential, error)) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	all, err := k.credentials()
	if err == nil {
		all, err = edit(all)
	}
	if err != nil {
		return err
	}
	return k.save(all)
}

func (k *Keyring) save(all []credential) error {
	return k.write(func() error {
		return atomicfile.WriteJSON(filepath.Join(k.dir, credentialsFile), credentialList{format, all})
	})
}

// write makes the folder ready for a file.
func (k *Keyring) write(file func() error) error {
	return k.reserve.Spend(func() error {
		if err := os.MkdirAll(k.dir, 0o700); err != nil {
			return err
		}
		if err := os.Chmod(k.dir, 0o700); err != nil {
			return err
		}
		if err := atomicfile.Sweep(k.dir); err != nil {
			return err
		}
		return file()
	})
}
