package auth

import (
	"crypto/rand"
	"encoding/hex"
	"reflect"
)

// SharedKeys is what a replica needs of the daemon's Keys, short of any secret.
type SharedKeys struct {
	Keys []storedKey `json:"keys"`
	// Cookies tells the daemon's secret of the cookies from an earlier one. It is empty where there are no cookies.
	Cookies string `json:"cookies,omitempty"`
}

// fingerprint differs from the secret's plain digest, which is the cipher's key.
func fingerprint(secret string) string { return hex.EncodeToString(digest("fingerprint " + secret)) }

// Share returns the keys for a replica. With cookies, it makes their secret if there is none yet.
func (k *Keys) Share(cookies bool) (shared SharedKeys, err error) {
	if cookies {
		secret, err := k.CookieSecret()
		if err != nil {
			return shared, err
		}
		shared.Cookies = fingerprint(secret)
	}
	f, err := k.read()
	shared.Keys = f.Keys
	return shared, err
}

// Adopt replaces a replica's keys with the daemon's, and reports whether it has the daemon's secret of the cookies, either from
// before or as the one offered. If not, it seals with one of its own, so that the sessions which the daemon has ended end here too.
func (k *Keys) Adopt(shared SharedKeys, offered string) (sameSecret bool, err error) {
	old, _ := k.read() // a damaged file is replaced
	next := keyFile{Format: keysFormat, Keys: shared.Keys, StandsInFor: shared.Cookies}
	switch shared.Cookies {
	case "":
	case fingerprint(offered):
		next.CookieSecret, next.StandsInFor = offered, ""
	case fingerprint(old.CookieSecret):
		next.CookieSecret, next.StandsInFor = old.CookieSecret, ""
	case old.StandsInFor:
		next.CookieSecret = old.CookieSecret
	default:
		next.CookieSecret = rand.Text()
	}
	if reflect.DeepEqual(next, old) {
		return next.StandsInFor == "", nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.file = &next // a revocation holds even if it cannot be written
	return next.StandsInFor == "", k.write(next)
}
