package source

import (
	"errors"

	"freshet/crawl/fetch"
	"freshet/internal/weburl"
)

// mergeSignIn notes that an edit gives or removes credentials. A reset leaves them, since no form can show them.
func (c *Config) mergeSignIn(edit Edit) {
	switch {
	case edit.Credentials != nil:
		c.SignIn, c.HadCredentials = edit.Credentials.Method(), true
	case edit.NoCredentials:
		c.SignIn = ""
	}
}

// Overrule returns what the operator has overruled for the source.
func (c Config) Overrule() fetch.Overrule {
	if !c.Own || (!c.IgnoreRobots && !c.IgnoreNoIndex) {
		return fetch.Overrule{}
	}
	return fetch.Overrule{Origin: weburl.Origin(c.URL), Robots: c.IgnoreRobots, NoIndex: c.IgnoreNoIndex}
}

// IgnoresRobotsAt reports whether the operator has overruled robots.txt for a URL of the source.
func (c Config) IgnoresRobotsAt(url string) bool {
	o := c.Overrule()
	return o.Robots && o.Origin == weburl.Origin(url)
}

// CheckPrivileges says which of a source's merged settings do not go together.
func (c Config) CheckPrivileges() error {
	switch {
	case (c.IgnoreRobots || c.IgnoreNoIndex) && !c.Own:
		return errors.New("--ignore-robots and --ignore-noindex are only for a server of your own; add it with --own too")
	case c.SignIn != "" && c.Aggregate:
		return errors.New("a feed with credentials cannot stand in for other sources; add it without --aggregate")
	case c.HadCredentials && c.Relay && !c.Public:
		return errors.New("--relay would pass a closed feed on to subscribers; add it without --relay, or with --public")
	}
	return nil
}
