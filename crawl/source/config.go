package source

import (
	"fmt"
	"slices"
	"strings"

	"freshet/crawl/source/credentials"
)

// Edit says how a Config changes a source that exists already. Without it, only the settings that are not zero change.
type Edit struct {
	// Given names more settings to change. Reset changes them all.
	Given []string `json:"given,omitempty"`
	Reset bool     `json:"reset,omitempty"`
	// Force allows patterns that remove more than half of the source's pages. DryRun only counts them.
	Force  bool `json:"force,omitempty"`
	DryRun bool `json:"dry_run,omitempty"`

	// Credentials, unless nil, replace the source's, and NoCredentials deletes those.
	Credentials   *credentials.Credentials `json:"-"`
	NoCredentials bool                     `json:"no_credentials,omitempty"`
	// AtEachStart says that the daemon's command line repeats the edit, which is no reason to try a refused password again.
	AtEachStart bool `json:"-"`
	// Remote marks a request from the console or a script, which leaves the Local settings as they are.
	Remote bool `json:"remote,omitempty"`
}

// Validate returns what is wrong with the first setting that cannot be used.
func (c Config) Validate() error {
	for _, o := range Options {
		if o.check == nil {
			continue
		}
		for _, value := range o.Get(c) {
			if err := o.check(value); err != nil {
				return err
			}
		}
	}
	return c.checkAudience()
}

// Merge returns c with the settings that update gives.
func (c Config) Merge(update Config) Config {
	for _, o := range Options {
		if o.Local && update.Edit.Remote {
			continue
		}
		if len(o.Get(update)) > 0 || update.Edit.Reset || slices.Contains(update.Edit.Given, o.Name) {
			o.copy(&c, &update)
		}
	}
	if update.Public || len(update.Allow) > 0 { // each ends the other
		c.Public, c.Allow = update.Public, update.Allow
	}
	c.mergeSignIn(update.Edit)
	return c
}

// Compare reports whether any setting differs from old, and whether the source's pages must then be read again.
func (c Config) Compare(old Config) (changed, reread bool) {
	for _, o := range Options {
		if !slices.Equal(o.Get(c), o.Get(old)) {
			changed, reread = true, reread || !o.keepsPages
		}
	}
	return changed, reread
}

// Flags describes the settings that are not zero, as in "trusted" and "budget 500".
func (c Config) Flags() (flags []string) {
	for _, o := range Options {
		switch values := o.Get(c); {
		case len(values) == 0:
		case o.Kind == Switch:
			flags = append(flags, o.Name)
		case o.Kind == Text:
			flags = append(flags, fmt.Sprintf("%s %q", o.Name, values[0]))
		default:
			flags = append(flags, o.Name+" "+strings.Join(values, " "))
		}
	}
	if c.SignIn != "" {
		flags = append(flags, "sign-in "+string(c.SignIn))
	}
	return flags
}
