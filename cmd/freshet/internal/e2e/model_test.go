package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"freshet/index/embed/embedtest"
)

func TestAModelIsChosenListedAndLeftOutOfBackups(t *testing.T) {
	t.Parallel()
	in, folder := newInstall(t), embedtest.Folder(t, "otter")
	mentions(t, in.exits(0, "model").stderr, "is off", "freshet model get multilingual")
	mentions(t, in.do("model", "use", folder), "is on, with tiny")

	backup := filepath.Join(t.TempDir(), "backup.tar.gz")
	in.do("build")
	in.do("backup", backup)
	in.do("restore", backup)
	mentions(t, in.do("model", "list"), "* tiny", filepath.Join(in.dir, "models"))
	elsewhere := newInstall(t)
	elsewhere.do("restore", backup)
	mentions(t, elsewhere.do("model", "list"), "* tiny  is missing")
	mentions(t, in.do("doctor"), "tiny matches its checksum")
	mentions(t, elsewhere.exits(1, "doctor").stdout, "the model tiny is missing")

	in.do("model", "off")
	mentions(t, in.do("model", "get", "tiny"), "is on") // it is here, so nothing is downloaded
	mentions(t, in.exits(1, "model", "delete", "tiny").stderr, "is in use")
	in.do("model", "off")
	in.do("model", "delete", "tiny")

	in.configure(`disk.budget = "64MiB"`)
	if err := os.Truncate(filepath.Join(folder, "model.safetensors"), 100<<20); err != nil {
		t.Fatal(err)
	}
	mentions(t, in.exits(1, "model", "use", folder).stderr, "raise disk.budget")
	in.configure(`model.url = "http://127.0.0.1:1/v1"`, `model.name = "served"`)
	mentions(t, in.do("model"), "* served  at http://127.0.0.1:1/v1/embeddings")
	mentions(t, in.exits(1, "model", "off").stderr, "model.url")
}
