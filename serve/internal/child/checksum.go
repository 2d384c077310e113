package child

import (
	"fmt"
	"io"
	"os"

	"github.com/cespare/xxhash/v2"
)

// ProgramChecksum returns that of the program that a child would run now.
func ProgramChecksum() (string, error) {
	path, err := executable()
	if err != nil {
		return "", err
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := xxhash.New()
	_, err = io.Copy(hash, f)
	return fmt.Sprintf("%016x", hash.Sum64()), err
}
