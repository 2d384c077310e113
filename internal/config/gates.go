package config

import (
	"errors"
	"fmt"
	"time"
)

// Gates are the limits that a version must keep to be released.
type Gates struct {
	MaxLost        float64  `toml:"max_lost"`
	MaxQuarantined float64  `toml:"max_quarantined"`
	MaxMemory      Size     `toml:"max_memory"`
	MaxLatency     Duration `toml:"max_latency"`
}

// Index chooses what holds the versions.
type Index struct {
	Engine string `toml:"engine"`
}

func defaultGates() Gates {
	return Gates{MaxLost: 0.10, MaxQuarantined: 0.25, MaxMemory: Size{4 << 30}, MaxLatency: Duration{200 * time.Millisecond}}
}

func defaultIndex() Index { return Index{Engine: "bleve"} }

func (g Gates) validate() error {
	return errors.Join(share("gates.max_lost", g.MaxLost), share("gates.max_quarantined", g.MaxQuarantined))
}

func share(key string, value float64) error {
	if !(value >= 0 && value <= 1) {
		return fmt.Errorf("%s is %v; write a share between 0 and 1, such as 0.1 for 10%%", key, value)
	}
	return nil
}

func (i Index) validate() error {
	if i.Engine != "bleve" {
		return fmt.Errorf(`index.engine is %q; this program has only "bleve"`, i.Engine)
	}
	return nil
}
