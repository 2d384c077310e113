package main

import (
	"log"
	"os"
	"path/filepath"
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// An artifact is a file or folder that the work folder keeps between runs. Its stamp stands for all that it was made from.
type artifact struct{ path, stamp string }

func (b *bench) artifact(name string, inputs ...string) artifact {
	hash := xxhash.New()
	for _, input := range inputs {
		_, _ = hash.WriteString(input + "\x00")
	}
	return artifact{filepath.Join(b.work, name), strconv.FormatUint(hash.Sum64(), 16)}
}

// ensure makes the artifact, unless an earlier run has made it from the same inputs.
func (a artifact) ensure(build func() error) error {
	if stamp, _ := os.ReadFile(a.path + ".stamp"); string(stamp) == a.stamp {
		if _, err := os.Stat(a.path); err == nil {
			return nil
		}
	}
	return a.remake(build)
}

func (a artifact) remake(build func() error) error {
	log.Printf("making %s", a.path)
	for _, path := range []string{a.path + ".stamp", a.path} {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	if err := build(); err != nil {
		return err
	}
	return os.WriteFile(a.path+".stamp", []byte(a.stamp), 0o644)
}

func hashFile(path string) (string, error) {
	data, err := os.ReadFile(path)
	return strconv.FormatUint(xxhash.Sum64(data), 16), err
}
