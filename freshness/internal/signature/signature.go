// Package signature makes and checks the X-Hub-Signature of a WebSub delivery.
package signature

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"strings"
)

// Header is the name of the header.
const Header = "X-Hub-Signature"

// The hub chooses the method, and older hubs know only SHA-1.
var methods = map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New}

// Sign returns the header's value for a body.
func Sign(secret string, body []byte) string {
	return "sha256=" + hex.EncodeToString(sum(sha256.New, secret, body))
}

// Valid reports whether the header's value was made with the secret, from this body.
func Valid(value, secret string, body []byte) bool {
	name, digits, _ := strings.Cut(strings.TrimSpace(value), "=")
	method, known := methods[strings.ToLower(name)]
	given, err := hex.DecodeString(digits)
	return known && err == nil && hmac.Equal(given, sum(method, secret, body))
}

func sum(method func() hash.Hash, secret string, body []byte) []byte {
	mac := hmac.New(method, []byte(secret))
	mac.Write(body)
	return mac.Sum(nil)
}
