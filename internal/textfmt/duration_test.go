package textfmt

import (
	"testing"
	"time"
)

func TestDuration(t *testing.T) {
	for text, want := range map[string]string{
		"0s": "under 1 ms", "340.7ms": "340 ms", "4.21s": "4.2 s", "9.99s": "10 s", "59.9s": "59 s", "15m": "15 min",
		"6m12s": "6 min 12 s", "1h14m59s": "1 h 14 min", "24h": "1 day", "51h": "2 days 3 h",
	} {
		if d, _ := time.ParseDuration(text); Duration(d) != want {
			t.Errorf("%s reads %q, want %q", text, Duration(d), want)
		}
	}
}
