package release

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"

	"freshet/index"
	"freshet/internal/atomicfile"
	"freshet/internal/journal"
	"freshet/internal/store"
)

var harms = map[string]func(path string) error{
	"deleted": os.Remove,
	"truncated": func(path string) error {
		return rewrite(path, func(data []byte) []byte { return data[:len(data)-1] })
	},
	"flipped": func(path string) error {
		return rewrite(path, func(data []byte) []byte {
			data[len(data)/2] ^= 1
			return data
		})
	},
}

func rewrite(path string, change func([]byte) []byte) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, change(data), 0o600)
}

func (e *engine) files(version string) []string {
	m, err := index.Verify(e.folder.path(version))
	e.must(err)
	names := []string{"manifest.json"}
	for _, f := range m.Files {
		if f.Bytes > 0 {
			names = append(names, f.Path)
		}
	}
	return names
}

func (e *engine) awaitRepair(damaged string, pages int) {
	e.t.Helper()
	eventually(e.t, "the repair", func() bool { return e.current().Live != damaged && !e.State().Building })
	e.want(e.current().Live, pages)
	if _, err := os.Stat(e.folder.path(damaged)); err == nil || len(e.State().Notices) > 0 {
		e.t.Errorf("the damaged version is still about: %v", e.State().Notices)
	}
}

func TestNoDamagedFileIsEverServed(t *testing.T) {
	t.Parallel()
	e := serving(t, 5, 2) // the copies that are damaged below share no file
	whole := e.State()
	e.close()
	for _, file := range e.files(whole.Live) {
		for name, harm := range harms {
			t.Run(file+" "+name, func(t *testing.T) {
				dir := t.TempDir()
				e.must(os.CopyFS(dir, os.DirFS(e.dir)))
				e.must(harm(filepath.Join(folderIn(dir).path(whole.Live), file)))
				e := openEngine(t, dir)

				if findings := Check(t.Context(), dir, e.config); len(findings) != 2 || findings[0].Err != nil || !errors.Is(findings[1].Err, index.ErrDamaged) {
					t.Errorf("check: %v", findings)
				}
				searcher, version, err := OpenLive(t.Context(), dir, e.config, e.changes)
				if err != nil || searcher.Close() != nil || version != whole.Standby {
					t.Errorf("opened %q: %v", version, err)
				}
				e.buildLock <- struct{}{} // keeps the repair back
				defer func() { <-e.buildLock }()
				e.start()
				e.want(whole.Standby, 5)
				eventually(t, "the notice", func() bool { return e.State().Live == whole.Standby && len(e.State().Notices) > 0 })
				e.wantNotice(file)
			})
		}
	}
}

func TestAVersionDamagedWhileItServesIsRebuilt(t *testing.T) {
	t.Parallel()
	e := serving(t, 5, 2)
	before := e.State()
	stop := e.load(5)
	e.must(os.Remove(filepath.Join(e.folder.path(before.Live), e.files(before.Live)[1])))
	e.awaitRepair(before.Live, 5)
	stop()
	if unfit := e.journaled(journal.Unfit); len(unfit) != 1 || e.State().Standby != before.Standby {
		t.Errorf("journal %+v, state %+v", unfit, e.State())
	}
}

func TestTheOnlyVersionIsRebuiltWhenDamaged(t *testing.T) {
	t.Parallel()
	e := serving(t, 5, 1)
	live := e.State().Live
	e.close()
	e.must(harms["flipped"](filepath.Join(e.folder.path(live), e.files(live)[1])))
	e.open()
	e.start()
	e.awaitRepair(live, 5)
}

func TestVersionsDeletedUnderTheDaemonAnswerUntilTheRepair(t *testing.T) {
	t.Parallel()
	e := serving(t, 5, 2)
	stop := e.load(5)
	live := e.State().Live
	e.must(os.Rename(string(e.folder), filepath.Join(e.dir, "elsewhere")))
	e.awaitRepair(live, 5)
	stop()
}

func TestRollbackRefusesADamagedStandby(t *testing.T) {
	t.Parallel()
	e := serving(t, 5, 2)
	s := e.State()
	e.must(harms["truncated"](filepath.Join(e.folder.path(s.Standby), e.files(s.Standby)[1])))
	if _, err := e.Rollback(t.Context()); !errors.Is(err, index.ErrDamaged) {
		t.Errorf("rollback: %v", err)
	}
	e.want(s.Live, 5)
}

func TestForceDoesNotOverrideIntegrity(t *testing.T) {
	t.Parallel()
	for _, at := range []string{"verifying", "sealing"} {
		e := serving(t, 5, 1)
		live := e.State().Live
		_, err := e.Build(t.Context(), Request{Cause: Manual, Force: true, Note: "please", Progress: func(step string) {
			if step == at {
				lists, _ := filepath.Glob(e.folder.path(atomicfile.TempPrefix + "*/pages"))
				e.must(harms["flipped"](lists[0]))
			}
		}})
		e.wantRefusal(journal.IntegrityGate, err, "does not match its checksum")
		e.want(live, 5)
	}
}

func TestNewerFormatsAreRefusedInPlainWords(t *testing.T) {
	t.Parallel()
	e := openEngine(t, t.TempDir())
	live := e.release()
	newer := func(data []byte) []byte {
		return regexp.MustCompile(`"format": \d+`).ReplaceAll(data, []byte(`"format": 99`))
	}
	e.must(rewrite(filepath.Join(e.folder.path(live), "manifest.json"), newer))
	_, _, err := OpenLive(t.Context(), e.dir, e.config, e.changes)
	mentions(t, err.Error(), live, "format 99", "newer Freshet")
	e.close()
	e.open()
	e.wantNotice("newer Freshet")

	e.must(rewrite(e.folder.path(activeFile), newer))
	_, err = Open(e.opts)
	mentions(t, err.Error(), activeFile, "format 99", "newer Freshet")
}

func TestPointerOfFormat1StillReads(t *testing.T) {
	p, err := folder("testdata/format1").readActive()
	if want := (activeVersions{Format: 1, Live: "20261201-011000.004", Standby: "20261202-011000.002", Held: true}); err != nil || !reflect.DeepEqual(p, want) {
		t.Errorf("%+v, %v", p, err)
	}
}

func TestWithoutVersionsOrPointerTheNextBuildIsAFirstOne(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(folder) error{
		"no folder":       func(s folder) error { return os.RemoveAll(string(s)) },
		"no pointer":      func(s folder) error { return os.Remove(s.path(activeFile)) },
		"garbled pointer": func(s folder) error { return os.WriteFile(s.path(activeFile), []byte(`{"format": 1, "li`), 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			e := openEngine(t, t.TempDir())
			e.publish(store.Nightly, articles(0, 3)...)
			old := e.release()
			e.remove(articleURL(0))
			e.must(lose(e.folder))
			e.restart()
			if s := e.State(); s.Live != "" || s.Pages != 0 {
				t.Errorf("%+v", s)
			}
			outcome, err := e.Build(t.Context(), Request{Cause: First})
			e.must(err)
			if e.want(outcome.Version, 2); outcome.Version <= old {
				t.Errorf("%s does not follow %s", outcome.Version, old)
			}
		})
	}
}
