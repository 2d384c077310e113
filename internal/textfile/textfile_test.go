package textfile

import (
	"errors"
	"strings"
	"testing"
)

func TestMarkedEncodingsAreRead(t *testing.T) {
	for _, file := range []string{"é\n", "\ufeffé\n", "\xff\xfe\xe9\x00\n\x00", "\xfe\xff\x00\xe9\x00\n"} {
		if text, err := Read(strings.NewReader(file)); text != "é\n" || err != nil {
			t.Errorf("%q: got %q, %v", file, text, err)
		}
	}
}

func TestAnotherEncodingIsRefusedWithItsLine(t *testing.T) {
	for file, want := range map[string]string{
		"caf\xe9":            "line 1:",
		"\ufeffa\ncaf\xe9\n": "line 2:",
		strings.Repeat("é\r\n", 9000) + "\xe9 b": "line 9001:",
	} {
		if _, err := Read(strings.NewReader(file)); !errors.Is(err, ErrNotUTF8) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %s", file, err, want)
		}
	}
}
