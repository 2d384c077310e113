package transparency

import (
	"cmp"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"freshet/internal/textfmt"
)

// NoData is what every form of the report shows in place of a number that we do not have.
const NoData = "no data"

// Quantity is a kind of number that a report holds.
type Quantity interface {
	Count | Bytes | Share | Seconds
	String() string
	unit() string
}

// Figure is a measured number, or the reason why there is none. Its zero value is unknown, not zero.
type Figure[T Quantity] struct {
	value  T
	known  bool
	reason string
}

func measured[T Quantity](value T) Figure[T]      { return Figure[T]{value: value, known: true} }
func unknown[T Quantity](reason string) Figure[T] { return Figure[T]{reason: reason} }

// Get returns the number, if there is one.
func (f Figure[T]) Get() (value T, known bool) { return f.value, f.known }

// Reason says why there is no number. It is empty when there is one.
func (f Figure[T]) Reason() string {
	if f.known {
		return ""
	}
	return cmp.Or(f.reason, "it was not measured")
}

func (f Figure[T]) String() string {
	if !f.known {
		return NoData
	}
	return f.value.String()
}

type figureJSON[T Quantity] struct {
	Value  *T     `json:"value"`
	Reason string `json:"reason,omitempty"`
}

// MarshalJSON gives {"value": N} or {"value": null, "reason": "..."}.
func (f Figure[T]) MarshalJSON() ([]byte, error) {
	if !f.known {
		return json.Marshal(figureJSON[T]{Reason: f.Reason()})
	}
	return json.Marshal(figureJSON[T]{Value: &f.value})
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Figure[T]) UnmarshalJSON(data []byte) error {
	var j figureJSON[T]
	err := json.Unmarshal(data, &j)
	if *f = unknown[T](j.Reason); j.Value != nil {
		*f = measured(*j.Value)
	}
	return err
}

// Count is a number of things.
type Count int64

func (c Count) String() string { return textfmt.Number(int64(c)) }
func (Count) unit() string     { return "count" }

// Bytes is an amount of data.
type Bytes int64

func (b Bytes) String() string { return humanize.Bytes(uint64(b)) }
func (Bytes) unit() string     { return "bytes" }

// Share is a part of a whole, from 0 to 1.
type Share float64

// String never rounds to 100% or to 0%, since those claim that there was no exception.
func (s Share) String() string {
	percent := math.Round(float64(s)*1e4) / 100
	switch {
	case percent == 100 && s < 1:
		return "over 99.99%"
	case percent == 0 && s > 0:
		return "under 0.01%"
	}
	return strconv.FormatFloat(percent, 'f', -1, 64) + "%"
}

func (Share) unit() string { return "share" }

// Seconds is a length of time.
type Seconds float64

func (s Seconds) String() string {
	d := time.Duration(float64(s) * float64(time.Second))
	pair := func(large, small time.Duration, largeName, smallName string) string {
		d = d.Round(small)
		text := Count(d/large).String() + " " + largeName + " " + Count(d%large/small).String() + " " + smallName
		return strings.TrimSuffix(text, " 0 "+smallName)
	}
	switch {
	case s > 0 && d < 10*time.Millisecond:
		return "under 0.01 s"
	case d < time.Minute:
		return strconv.FormatFloat(float64(d.Round(10*time.Millisecond).Milliseconds())/1000, 'f', -1, 64) + " s"
	case d < time.Hour:
		return pair(time.Minute, time.Second, "min", "s")
	case d < 48*time.Hour:
		return pair(time.Hour, time.Minute, "h", "min")
	}
	return pair(24*time.Hour, time.Hour, "d", "h")
}

func (Seconds) unit() string { return "seconds" }
