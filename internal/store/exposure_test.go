package store

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestOnePrivatePageCountsUntilAVersionGoesLiveWithoutIt(t *testing.T) {
	f := newFixture(t)
	want := func(public bool) {
		t.Helper()
		if all, err := f.AllPublic(); all != public || err != nil {
			t.Errorf("all public: %t, %v", all, err)
		}
	}
	release := func() {
		plan, err := f.Plan()
		f.must(err)
		f.must(plan.Searchable("v"))
	}
	want(true)
	f.put("a", "River otters.", Nightly)
	want(false)
	release()
	want(false)
	f.must(f.Update(func(tx *Tx) error {
		_, err := tx.Confirm(source+"a", true)
		return err
	}))
	want(false)
	release()
	want(true)
}

func TestMigrationsRunOnceInOrderAndGoOnAfterAFailure(t *testing.T) {
	f, ran := newFixture(t), ""
	step := func(name string, err error) func() error { return func() error { ran += name; return err } }
	if err := f.Migrate("part", step("a", nil), step("b", io.EOF), step("c", nil)); !errors.Is(err, io.EOF) {
		t.Error(err)
	}
	for range 2 {
		f.must(f.Migrate("part", step("a", nil), step("b", nil), step("c", nil)))
	}
	if err := f.Migrate("part", step("a", nil)); ran != "abbc" || err == nil || !strings.Contains(err.Error(), "newer Freshet") {
		t.Errorf("ran %s, then %v", ran, err)
	}
}
