package cacerts

import (
	"testing"

	"freshet/internal/cacerts/catest"
)

func FuzzParse(f *testing.F) {
	f.Add(catest.New(f).Root)
	f.Add([]byte("\xff\xfe-\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if certificates, err := parse(data); (err == nil) == (len(certificates) == 0) {
			t.Errorf("%d certificates, and the error %v", len(certificates), err)
		}
	})
}
