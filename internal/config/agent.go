package config

import "strings"

// UserAgent is what the crawler sends and what /bot tells site owners to look for.
func (b Bot) UserAgent(version, publicURL string) string {
	about := "+" + strings.TrimRight(publicURL, "/") + "/bot"
	if b.Contact != "" {
		about += "; " + b.Contact
	}
	return b.Name + "/" + version + " (" + about + ")"
}
