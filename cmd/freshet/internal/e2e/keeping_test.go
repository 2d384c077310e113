package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// spoil edits the first file that matches a pattern.
func spoil(t *testing.T, pattern string, edit func(data string) string) {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	data, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Remove(paths[0]); err != nil { // it may be read-only
		t.Fatal(err)
	}
	writeFile(t, paths[0], edit(string(data)))
}

func halve(data string) string { return data[:len(data)/2] }

func TestABackupMadeWhileRunningRestoresEverything(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	otter, heron := s.page("/otter", "Otter", "It eats eels."), s.page("/heron", "Heron", "It eats eels too.")
	in := newInstall(t, `timezone = "Asia/Tokyo"`, quiet)
	in.releaseSite(s)
	in.start()
	in.do("remove", heron, "--reason", "owner", "--note", "asked by mail")
	file, token := filepath.Join(t.TempDir(), "backup.tar.gz"), in.do("admin", "token")
	in.do("backup", file)
	in.do("backup", file)

	restored := newInstall(t)
	restored.do("restore", file)
	restored.wantHits("eels", otter)
	restored.do("doctor")
	mentions(t, restored.do("sources"), s.url)
	mentions(t, restored.do("status"), "+0900")
	if restored.do("admin", "token") == token {
		t.Error("the backup held the operator's token")
	}
	mentions(t, in.exits(1, "restore", file).stderr, "stop the daemon")
	mentions(t, in.exits(1, "restore", file, "--data", filepath.Dir(file)).stderr, "no Freshet data folder")

	mentions(t, in.exits(1, "backup", filepath.Join(in.dir, "store.db")).stderr, "inside the data folder")
	mentions(t, in.exits(1, "backup", filepath.Join(restored.dir, "store.db")).stderr, "not a Freshet backup")
	spoil(t, file, func(data string) string { return data[:len(data)-4] })
	empty := newInstall(t)
	mentions(t, empty.exits(1, "restore", file).stderr, "cut short")
	if left, _ := os.ReadDir(empty.dir); len(left) > 0 {
		t.Errorf("a bad backup left %v", left)
	}
}

func TestANewerFormatIsRefusedInPlainWords(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	in.releaseSite(newSite(t))
	newer := func(data string) string { return strings.Replace(data, `"format":`, `"format": 99, "was":`, 1) }

	spoil(t, filepath.Join(in.dir, "versions", "*", "manifest.json"), newer)
	mentions(t, in.exits(1, "doctor").stdout, "BAD  version   20", "format 99", "freshet build")
	spoil(t, filepath.Join(in.dir, "versions", "active.json"), newer)
	mentions(t, in.exits(1, "doctor").stdout, "run the newer Freshet")
	mentions(t, in.exits(1, "build").stderr, "active.json has format 99")
	spoil(t, filepath.Join(in.dir, "journal", "catalog.jsonl"), newer)
	mentions(t, in.exits(1, "status").stderr, "the journal has format 99")
}

func TestTheDoctorNamesEachDamagedPartAndItsCure(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	in := newInstall(t)
	in.releaseSite(s)
	in.do("doctor")

	spoil(t, filepath.Join(in.dir, "versions", "*", "manifest.json"), halve)
	mentions(t, in.exits(1, "doctor").stdout, "BAD  version", "freshet build")
	in.do("build")
	in.wantHits("welcome", s.url+"/")

	spoil(t, filepath.Join(in.dir, "journal", "steps", "*"), func(data string) string { return "?" + data })
	spoil(t, filepath.Join(in.dir, "store.db"), func(data string) string { return data[:2*os.Getpagesize()] }) // only its two headers
	mentions(t, in.exits(1, "doctor").stdout, "BAD  journal", "steps", "BAD  store", "freshet restore")
	mentions(t, in.exits(1, "status").stderr, "freshet doctor")
}
