package duplicate

import (
	"encoding/binary"
	"io"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"freshet/index/internal/indexfile"
)

// VerdictsFile lies in a version's folder. For each pair of pages that its build compared it has eight bytes:
// a hash of the two, whose lowest bit is the verdict.
const VerdictsFile = "compared"

// Verdicts remembers which pairs of pages are duplicates. With those of the build before, a build groups all pages anew and reads only the new ones.
// The zero value knows none.
type Verdicts struct {
	earlier map[uint64]bool
	used    []byte
}

// ReadVerdicts reads what Write saved.
func ReadVerdicts(dir string) (*Verdicts, error) {
	data, err := os.ReadFile(filepath.Join(dir, VerdictsFile))
	v := &Verdicts{earlier: make(map[uint64]bool, len(data)/8)}
	for ; len(data) >= 8; data = data[8:] {
		entry := binary.LittleEndian.Uint64(data)
		v.earlier[entry&^1] = entry&1 == 1
	}
	return v, err
}

// Write saves the verdicts that were asked for.
func (v *Verdicts) Write(dir string) error {
	return indexfile.Write(filepath.Join(dir, VerdictsFile), func(w io.Writer) error {
		_, err := w.Write(v.used)
		return err
	})
}

func (v *Verdicts) get(a, b *Fingerprint, compare func() bool) bool {
	if v == nil {
		return compare()
	}
	pair := make([]byte, 0, 64)
	for _, hash := range [...]uint64{a.Name, a.Title, a.Heading, a.Text, b.Name, b.Title, b.Heading, b.Text} {
		pair = binary.LittleEndian.AppendUint64(pair, hash)
	}
	entry := xxhash.Sum64(pair) &^ 1
	same, known := v.earlier[entry]
	if same = same || !known && compare(); same {
		entry |= 1
	}
	v.used = binary.LittleEndian.AppendUint64(v.used, entry)
	return same
}
