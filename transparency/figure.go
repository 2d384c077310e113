package transparency

import (
	"cmp"
	"encoding/json"
	"math"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/textfmt"
)

// NoData is what every form of the report shows in place of a number that we do not have.
const NoData = "no data"

var noData = i18n.New("report.no_data")

// Quantity is a kind of number that a report holds.
type Quantity interface {
	Count | Bytes | Share | Seconds
	Message() i18n.Message
	String() string
	unit() string
}

// Figure is a measured number, or the reason why there is none. Its zero value is unknown, not zero.
type Figure[T Quantity] struct {
	value  T
	known  bool
	reason i18n.Message
}

func measured[T Quantity](value T) Figure[T]            { return Figure[T]{value: value, known: true} }
func unknown[T Quantity](reason i18n.Message) Figure[T] { return Figure[T]{reason: reason} }

// Get returns the number, if there is one.
func (f Figure[T]) Get() (value T, known bool) { return f.value, f.known }

// Reason says why there is no number. It is empty when there is one.
func (f Figure[T]) Reason() i18n.Message {
	if f.known {
		return i18n.Message{}
	}
	return cmp.Or(f.reason, i18n.New("gap.not_measured"))
}

// Message is the figure as people read it.
func (f Figure[T]) Message() i18n.Message {
	if !f.known {
		return noData
	}
	return f.value.Message()
}

func (f Figure[T]) String() string { return f.Message().String() }

type figureJSON[T Quantity] struct {
	Value  *T     `json:"value"`
	Reason string `json:"reason,omitempty"`
	// Message is the reason as a code, which the pages translate. A report that was frozen before there were codes has none.
	Message i18n.Message `json:"message,omitzero"`
}

// MarshalJSON gives {"value": N} or {"value": null, "reason": "...", "message": {...}}.
func (f Figure[T]) MarshalJSON() ([]byte, error) {
	if !f.known {
		return json.Marshal(figureJSON[T]{Reason: f.Reason().String(), Message: f.Reason().Coded()})
	}
	return json.Marshal(figureJSON[T]{Value: &f.value})
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Figure[T]) UnmarshalJSON(data []byte) error {
	var j figureJSON[T]
	err := json.Unmarshal(data, &j)
	if *f = unknown[T](cmp.Or(j.Message, i18n.Plain(j.Reason))); j.Value != nil {
		*f = measured(*j.Value)
	}
	return err
}

// Count is a number of things.
type Count int64

// Message implements Quantity.
func (c Count) Message() i18n.Message { return i18n.New("unit.number", "count", c) }
func (c Count) String() string        { return textfmt.Number(int64(c)) }
func (Count) unit() string            { return "count" }

// Bytes is an amount of data.
type Bytes int64

// Message implements Quantity.
func (b Bytes) Message() i18n.Message { return i18n.Bytes(int64(b)) }
func (b Bytes) String() string        { return b.Message().String() }
func (Bytes) unit() string            { return "bytes" }

// Share is a part of a whole, from 0 to 1.
type Share float64

// Message never rounds to 100% or to 0%, since those claim that there was no exception.
func (s Share) Message() i18n.Message {
	percent := func(n float64) i18n.Message { return i18n.New("unit.percent", "count", n) }
	switch rounded := math.Round(float64(s)*1e4) / 100; {
	case rounded == 100 && s < 1:
		return i18n.New("unit.over", "amount", percent(99.99))
	case rounded == 0 && s > 0:
		return i18n.New("unit.under", "amount", percent(0.01))
	default:
		return percent(rounded)
	}
}

func (s Share) String() string { return s.Message().String() }
func (Share) unit() string     { return "share" }

// Seconds is a length of time.
type Seconds float64

// Message implements Quantity.
func (s Seconds) Message() i18n.Message {
	d := time.Duration(float64(s) * float64(time.Second))
	pair := func(large, small time.Duration, largeUnit, smallUnit string) i18n.Message {
		d = d.Round(small)
		first := i18n.New(largeUnit, "count", d/large)
		if d%large == 0 {
			return first
		}
		return i18n.Join("list.space", first, i18n.New(smallUnit, "count", d%large/small))
	}
	switch {
	case s > 0 && d < 10*time.Millisecond:
		return i18n.New("unit.under", "amount", i18n.New("unit.s", "count", 0.01))
	case d < time.Minute:
		return i18n.New("unit.s", "count", d.Round(10*time.Millisecond).Seconds())
	case d < time.Hour:
		return pair(time.Minute, time.Second, "unit.min", "unit.s")
	case d < 48*time.Hour:
		return pair(time.Hour, time.Minute, "unit.h", "unit.min")
	}
	return pair(24*time.Hour, time.Hour, "unit.d", "unit.h")
}

func (s Seconds) String() string { return s.Message().String() }
func (Seconds) unit() string     { return "seconds" }
