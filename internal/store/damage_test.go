package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASecondOpenerIsToldAtOnce(t *testing.T) {
	f := newFixture(t)
	if _, err := Open(filepath.Join(f.dir, FileName), Options{}); !errors.Is(err, ErrLocked) {
		t.Errorf("got %v", err)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	f := newFixture(t)
	f.must(f.Update(func(tx *Tx) error { return formats.Put(tx, "store", Format+1) }))
	f.must(f.Close())
	if _, err := Open(filepath.Join(f.dir, FileName), Options{}); err == nil || !strings.Contains(err.Error(), "newer Freshet") {
		t.Errorf("got %v", err)
	}
}

// spoil closes the store and edits its file.
func (f *fixture) spoil(edit func([]byte) []byte) string {
	f.t.Helper()
	f.must(f.Close())
	path := filepath.Join(f.dir, FileName)
	data, err := os.ReadFile(path)
	f.must(err)
	f.must(os.WriteFile(path, edit(data), 0o600))
	return path
}

func TestAChangedPageIsNoticedLeftOutAndMendedByItsNextCopy(t *testing.T) {
	f := newFixture(t)
	f.put("a", "River otters.", Nightly)
	f.put("b", "Quiet zebras.", Nightly)
	var stored []byte
	f.must(f.View(func(tx *Tx) (err error) {
		stored, _, err = contents.Get(tx, source+"b")
		return err
	}))
	flipped := bytes.Clone(stored)
	flipped[len(flipped)/2] ^= 1
	f.spoil(func(data []byte) []byte { return bytes.ReplaceAll(data, stored, flipped) })

	f = openFixture(t, f.dir)
	_, damaged, err := f.Check()
	if f.must(err); len(damaged) != 1 || damaged[0] != (Damage{"pages", source + "b"}) {
		t.Errorf("damage: %v", damaged)
	}
	f.wantShown(f.release(), "a")
	f.put("b", "Quiet zebras.", Nightly)
	f.wantShown(f.release(), "a", "b")
}

func TestATruncatedFileIsAnErrorNotACrash(t *testing.T) {
	f := newFixture(t)
	f.putSite(40, "otter")
	path := f.spoil(func(data []byte) []byte { return data[:4*os.Getpagesize()] })
	s, err := Open(path, Options{})
	if err == nil {
		defer s.Close()
		_, _, err = s.Check()
	}
	if !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
