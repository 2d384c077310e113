package config

import "fmt"

// FastPath bounds what may skip the nightly build.
type FastPath struct {
	// MaxOverlay is how many pages each search process takes into its memory between two builds.
	MaxOverlay int `toml:"max_overlay"`
}

func defaultFastPath() FastPath { return FastPath{MaxOverlay: 20_000} }

func (f FastPath) validate() error {
	if f.MaxOverlay < 1 {
		return fmt.Errorf("fast_path.max_overlay is %d; write how many pages may take the fast path between two builds, such as 20000", f.MaxOverlay)
	}
	return nil
}
