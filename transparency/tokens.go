package transparency

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"freshet/internal/atomicfile"
	"freshet/internal/formatversion"
	"freshet/internal/journal"
)

const (
	tokensFile   = "watchers.json"
	tokensFormat = 1
	maxPlaceName = 60
)

// Watcher is an outside checker: a machine that holds a token, with which it reports whether our search answers. Place is its name,
// usually its location.
type Watcher struct {
	Place  string    `json:"place"`
	Issued time.Time `json:"issued"`
	// LastCheck is the time of its latest check in the past month, and LastOK says whether that succeeded.
	LastCheck time.Time `json:"last_check,omitzero"`
	LastOK    bool      `json:"last_ok,omitempty"`
}

// tokens is the content of watchers.json. It has only the digests of the tokens.
type tokens struct {
	Format   int     `json:"format"`
	Watchers []token `json:"watchers"`
}

type token struct {
	Watcher
	SHA256 string `json:"sha256"`
}

func digestOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// PlaceName normalises the name of a watcher, such as "Prague", or says what is wrong with it.
func PlaceName(typed string) (string, error) {
	name := strings.Join(strings.Fields(norm.NFKC.String(typed)), " ")
	name = strings.TrimSuffix(name, ".")
	if name == "" || !utf8.ValidString(name) || utf8.RuneCountInString(name) > maxPlaceName || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return "", fmt.Errorf("%q is no name for a place; give 1 to %d printable characters, such as Prague", typed, maxPlaceName)
	}
	return name, nil
}

func (r *Reporter) tokensPath() string { return filepath.Join(r.opts.Dir, tokensFile) }

func (r *Reporter) loadTokens() (tokens, error) {
	t := tokens{Format: tokensFormat}
	err := atomicfile.ReadJSON(r.tokensPath(), &t)
	switch {
	case t.Format > tokensFormat:
		return t, formatversion.TooNew(r.tokensPath(), t.Format, tokensFormat)
	case err != nil && !errors.Is(err, os.ErrNotExist):
		return t, fmt.Errorf("read %s: %w; restore it from a backup, or delete it and issue new tokens", r.tokensPath(), err)
	}
	return t, nil
}

// Issue returns a new token for the watcher named place, which replaces any that it had. From now on its checks are expected.
func (r *Reporter) Issue(place string) (secret string, err error) {
	if place, err = PlaceName(place); err != nil {
		return "", err
	}
	r.receiving.Lock()
	defer r.receiving.Unlock()
	t, err := r.loadTokens()
	if err != nil {
		return "", err
	}
	if i := t.find(place); i >= 0 {
		place = t.Watchers[i].Place
		t.Watchers = slices.Delete(t.Watchers, i, i+1)
	}
	secret, now := rand.Text(), time.Now()
	t.Watchers = append(t.Watchers, token{Watcher{Place: place, Issued: now}, digestOf(secret)})
	if err := r.opts.Journal.Append(journal.Watcher{At: now, Place: place}); err != nil {
		return "", err
	}
	return secret, atomicfile.WriteJSON(r.tokensPath(), t)
}

// Revoke ends a watcher's token. The checks that it has delivered stay.
func (r *Reporter) Revoke(place string) error {
	place, err := PlaceName(place)
	if err != nil {
		return err
	}
	r.receiving.Lock()
	defer r.receiving.Unlock()
	t, err := r.loadTokens()
	if err != nil {
		return err
	}
	i := t.find(place)
	if i < 0 {
		return fmt.Errorf("no place called %q holds a token; `freshet watchers` lists those that do", place)
	}
	if err := r.opts.Journal.Append(journal.Watcher{At: time.Now(), Place: t.Watchers[i].Place, Revoked: true}); err != nil {
		return err
	}
	t.Watchers = slices.Delete(t.Watchers, i, i+1)
	return atomicfile.WriteJSON(r.tokensPath(), t)
}

// Watchers lists the watchers that hold a token.
func (r *Reporter) Watchers() ([]Watcher, error) {
	t, err := r.loadTokens()
	for c, damage := range journal.Read[journal.OutsideCheck](r.opts.Journal.Dir(), time.Now().AddDate(0, -1, 0), endOfTime) {
		if i := t.find(c.Place); damage == nil && !c.Imported && i >= 0 && c.At.After(t.Watchers[i].LastCheck) {
			t.Watchers[i].LastCheck, t.Watchers[i].LastOK = c.At.In(r.opts.Zone), c.OK
		}
	}
	watchers := []Watcher{}
	for _, w := range t.Watchers {
		w.Issued = w.Issued.In(r.opts.Zone)
		watchers = append(watchers, w.Watcher)
	}
	return watchers, err
}

// placeKey is the same for two spellings of a name that differ only in case.
func placeKey(name string) string { return strings.ToLower(name) }

func (t tokens) find(place string) int {
	return slices.IndexFunc(t.Watchers, func(w token) bool { return placeKey(w.Place) == placeKey(place) })
}

// placeOf returns the name of the watcher that a token was issued for.
func (t tokens) placeOf(secret string) (place string, ok bool) {
	digest := []byte(digestOf(secret))
	for _, w := range t.Watchers {
		if subtle.ConstantTimeCompare(digest, []byte(w.SHA256)) == 1 {
			return w.Place, true
		}
	}
	return "", false
}
