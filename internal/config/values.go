package config

import (
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"freshet/internal/textfmt"
)

// Duration is a length of time with its unit: "500ms", "1m30s", "3d".
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	s := strings.ReplaceAll(string(text), " ", "")
	parsed, err := time.ParseDuration(s)
	if days, ok := strings.CutSuffix(s, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		parsed = time.Duration(n) * 24 * time.Hour
	}
	if err != nil || parsed < 0 {
		return fmt.Errorf(`%q is not a length of time; write it with a unit, such as "500ms", "2s", "10m", "6h" or "3d"`, text)
	}
	d.Duration = parsed
	return nil
}

// Size is a number of bytes with its unit: "512MiB", "4GB".
type Size struct{ Bytes int64 }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(strings.TrimSpace(string(text)))
	// The library drops commas, which would read "1,5GB" as 15 GB.
	if err != nil || n > math.MaxInt64 || strings.Contains(string(text), ",") {
		return fmt.Errorf(`%q is not a size; write it such as "512MiB" or "1.5GiB"`, text)
	}
	s.Bytes = int64(n)
	return nil
}

func (s Size) String() string { return textfmt.Bytes(s.Bytes) }

// Zone is a time zone by its IANA name.
type Zone struct{ *time.Location }

// UnmarshalText implements encoding.TextUnmarshaler.
func (z *Zone) UnmarshalText(text []byte) error {
	location, err := time.LoadLocation(strings.TrimSpace(string(text)))
	if err != nil {
		return fmt.Errorf(`%q is not a time zone; write its IANA name, such as "UTC" or "Europe/Prague"`, text)
	}
	z.Location = location
	return nil
}

// Network is a range of addresses, or a single one.
type Network struct{ netip.Prefix }

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Network) UnmarshalText(text []byte) error {
	s := strings.TrimSpace(string(text))
	prefix, err := netip.ParsePrefix(s)
	if address, notOne := netip.ParseAddr(s); notOne == nil {
		prefix, err = address.Prefix(address.BitLen())
	}
	if err != nil {
		return fmt.Errorf(`%q is not a network; write an address or a range, such as "10.0.0.0/8"`, text)
	}
	n.Prefix = prefix.Masked()
	return nil
}

// LocalOrNil returns t in the zone, or nil for the zero time, which JSON then shows as unknown.
func (z Zone) LocalOrNil(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.In(z.Location))
}
