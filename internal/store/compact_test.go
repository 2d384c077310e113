package store

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"freshet/internal/disk"
)

var notes = [2]Table[[]byte]{newBlobTable("notes"), newBlobTable("other notes")}

// model is what the tables of notes should hold.
type model map[int]string

func (m model) set(s *Store, changes map[int]string) error {
	err := s.Update(func(tx *Tx) (err error) {
		for n, text := range changes {
			if text == "" {
				err = errors.Join(err, notes[n%2].Delete(tx, fmt.Sprint(n)))
			} else {
				err = errors.Join(err, notes[n%2].Put(tx, fmt.Sprint(n), []byte(text)))
			}
		}
		return err
	})
	maps.Copy(m, changes)
	maps.DeleteFunc(m, func(_ int, text string) bool { return text == "" })
	return err
}

// wasteful fills a store for several transactions of a compaction, and deletes two thirds.
func wasteful(f *fixture) model {
	m, added, deleted := model{}, map[int]string{}, map[int]string{}
	for n := range 900 {
		if added[n] = strings.Repeat(fmt.Sprintf("%4d", n), 8000); n%3 > 0 {
			deleted[n] = ""
		}
	}
	f.must(errors.Join(m.set(f.Store, added), m.set(f.Store, deleted)))
	return m
}

func (f *fixture) wantNotes(want model) {
	f.t.Helper()
	count := 0
	for _, table := range notes {
		f.must(f.View(func(tx *Tx) error {
			return table.Scan(tx, "", func(key string, text []byte) bool {
				var n int
				if _, _ = fmt.Sscan(key, &n); string(text) != want[n] {
					f.t.Errorf("note %s is %.12q, want %.12q", key, text, want[n])
				}
				count++
				return true
			})
		}))
	}
	if _, damaged, err := f.Check(); count != len(want) || damaged != nil || err != nil {
		f.t.Errorf("%d notes of %d; damage: %v, %v", count, len(want), damaged, err)
	}
}

func (f *fixture) reopen() *fixture {
	f.must(errors.Join(f.Close(), f.opts.Journal.Close()))
	return openFixture(f.t, f.dir)
}

func TestCompactionKeepsWhatIsWrittenMeanwhile(t *testing.T) {
	f := newFixture(t)
	want, random := wasteful(f), rand.New(rand.NewPCG(1, 2))
	before, _ := f.Space()
	change := func() {
		changes := map[int]string{random.IntN(1000): "", random.IntN(1000): fmt.Sprint(random.Int())}
		if err := want.set(f.Store, changes); err != nil {
			t.Error(err)
		}
	}
	var others sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	wrote := make(chan struct{})
	others.Go(func() {
		for ctx.Err() == nil {
			change()
			select {
			case wrote <- struct{}{}:
			default:
			}
		}
	})
	others.Go(func() {
		for ctx.Err() == nil {
			if _, err := f.Revision(); err != nil {
				t.Error(err)
			}
		}
	})
	err := f.Compact(ctx, func(int64) { <-wrote; <-wrote })
	stop()
	others.Wait()
	f.must(err)
	if after, _ := f.Space(); after.Size > before.Size/2 || before.Free < before.Size/2 {
		t.Errorf("from %+v to %+v", before, after)
	}
	if _, err := Open(filepath.Join(f.dir, FileName), Options{}); !errors.Is(err, ErrLocked) {
		t.Errorf("a second opener got %v", err)
	}
	change()
	f.reopen().wantNotes(want)
}

func TestASnapshotOutlivesACompaction(t *testing.T) {
	f, copied := newFixture(t), t.TempDir()
	want := wasteful(f)
	old, done := f.db, make(chan error)
	var file bytes.Buffer
	f.must(f.Snapshot(func(_ int64, snapshot io.WriterTo) error {
		go func() { done <- f.Compact(t.Context(), func(int64) {}) }()
		for db := old; db == old; {
			f.must(f.Update(func(tx *Tx) error { db = tx.bolt.DB(); return nil }))
		}
		_, err := snapshot.WriteTo(&file)
		return err
	}))
	f.must(errors.Join(<-done, os.WriteFile(filepath.Join(copied, FileName), file.Bytes(), 0o600)))
	openFixture(t, copied).wantNotes(want)
}

func TestAStoppedCompactionLeavesNothingBehind(t *testing.T) {
	f := newFixture(t)
	want := wasteful(f)
	ctx, stop := context.WithCancel(t.Context())
	if err := f.Compact(ctx, func(int64) { stop() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if left, _ := filepath.Glob(filepath.Join(f.dir, ".tmp*")); left != nil || f.touched != nil {
		t.Errorf("left: %v, %v", left, f.touched)
	}
	f.wantNotes(want)
}

// TestCompactingProcess is the child of the next test. It prints the number of each note that it has written.
func TestCompactingProcess(t *testing.T) {
	dir, fault, _ := strings.Cut(os.Getenv("STORE_TEST_CHILD"), "|")
	if dir == "" {
		t.Skip("runs only as a child")
	}
	f := openFixture(t, dir)
	if fault == "full" {
		f.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 6 << 20, Max: 6 << 20}))
		if err := f.Compact(t.Context(), func(int64) {}); !disk.IsFull(err) {
			t.Errorf("got %v", err)
		}
		return
	}
	go func() {
		for n := 1000; (model{}).set(f.Store, map[int]string{n: "acknowledged"}) == nil; n++ {
			fmt.Println(n)
		}
	}()
	for range 100 {
		f.must(f.Compact(t.Context(), func(int64) { fmt.Println("copying") }))
	}
}

func TestCompactionSurvivesAFullDiskAndAKill(t *testing.T) {
	f := newFixture(t)
	want := wasteful(f)
	child := func(fault string) *exec.Cmd {
		f.must(errors.Join(f.Close(), f.opts.Journal.Close()))
		cmd := exec.Command(os.Args[0], "-test.run=^TestCompactingProcess$")
		cmd.Env = append(os.Environ(), "STORE_TEST_CHILD="+f.dir+"|"+fault)
		return cmd
	}
	if out, err := child("full").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	f = openFixture(t, f.dir)
	f.wantNotes(want)

	for steps := 1; steps <= 5; steps++ {
		cmd := child("kill")
		out, err := cmd.StdoutPipe()
		f.must(errors.Join(err, cmd.Start()))
		last, seen := 999, 0
		for lines := bufio.NewScanner(out); lines.Scan(); {
			if _, err := fmt.Sscan(lines.Text(), &last); err == nil {
				want[last] = "acknowledged"
			} else if seen++; seen == steps {
				f.must(cmd.Process.Kill())
			}
		}
		if err := cmd.Wait(); err == nil || seen < steps {
			t.Fatalf("the child was not killed: %v", err)
		}
		f = openFixture(t, f.dir)
		f.must(want.set(f.Store, map[int]string{last + 1: ""})) // it may have been written and not yet told of
		f.wantNotes(want)
	}
}
