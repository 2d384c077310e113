package source

import (
	"errors"
	"slices"

	"freshet/internal/rights"
)

// Audience returns who may see the source's pages.
func (c Config) Audience() rights.Audience {
	switch {
	case len(c.Allow) > 0:
		return slices.Compact(slices.Sorted(slices.Values(c.Allow)))
	case c.closedByDefault() && !c.Public:
		return rights.Audience{rights.AnyGroup}
	}
	return nil
}

// closedByDefault reports whether Freshet reads the source by a privilege that its visitors may lack.
func (c Config) closedByDefault() bool { return c.IsFolder() || c.HadCredentials }

func (c Config) checkAudience() error {
	if c.Public && len(c.Allow) > 0 {
		return errors.New("a source is either public or limited to groups; give only one of --public and --allow")
	}
	return nil
}
