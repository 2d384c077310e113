package page

import (
	"strings"

	"freshet/internal/weburl"
)

// PublicURL is the address at which visitors reach Freshet, without a final slash.
// The control pages are stored under ControlOrigin and shown under this address.
type PublicURL string

// Shown returns the address that visitors see for a stored URL.
func (p PublicURL) Shown(stored string) string {
	if !BuiltIn(stored) {
		return stored
	}
	return string(p) + strings.TrimPrefix(stored, ControlOrigin)
}

// Stored is the inverse of Shown for the two control pages.
func (p PublicURL) Stored(shown string) string {
	for _, route := range []string{NightlyControl, FastControl} {
		if public, _ := weburl.Normalize(string(p) + route); public == shown {
			return ControlOrigin + route
		}
	}
	return shown
}
