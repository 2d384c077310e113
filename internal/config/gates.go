package config

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"freshet/internal/weburl"
)

// Gates are the limits that a version must keep to be released.
type Gates struct {
	MaxLost        float64     `toml:"max_lost"`
	MaxQuarantined float64     `toml:"max_quarantined"`
	MaxMemory      Size        `toml:"max_memory"`
	MaxLatency     Duration    `toml:"max_latency"`
	Queries        []GateQuery `toml:"queries"`
}

// GateQuery is one of the operator's own queries, with the URLs that its first ten results must include.
type GateQuery struct {
	Query string   `toml:"query"`
	URLs  []string `toml:"urls"`
}

func defaultGates() Gates {
	return Gates{MaxLost: 0.10, MaxQuarantined: 0.25, MaxMemory: Size{4 << 30}, MaxLatency: Duration{200 * time.Millisecond}}
}

func (g Gates) validate() error {
	err := errors.Join(share("gates.max_lost", g.MaxLost), share("gates.max_quarantined", g.MaxQuarantined))
	for _, q := range g.Queries {
		err = errors.Join(err, q.validate())
	}
	return err
}

func (q GateQuery) validate() error {
	if strings.TrimSpace(q.Query) == "" || len(q.URLs) == 0 {
		return errors.New(`each [[gates.queries]] needs a query and the URLs it must return, such as query = "backup" and urls = ["https://example.org/backup"]`)
	}
	for _, url := range q.URLs {
		if _, err := weburl.CompletePage(url); err != nil {
			return fmt.Errorf("gates.queries, %q: %w", q.Query, err)
		}
	}
	return nil
}

func share(key string, value float64) error {
	if !(value >= 0 && value <= 1) {
		return fmt.Errorf("%s is %v; write a share between 0 and 1, such as 0.1 for 10%%", key, value)
	}
	return nil
}
