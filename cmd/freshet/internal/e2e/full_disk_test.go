package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"freshet/internal/disk"
)

// smallDisk mounts a file system of its own, and returns it with a function that takes all its free room.
func smallDisk(t *testing.T) (dir string, fill func()) {
	dir = t.TempDir()
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", dir).CombinedOutput(); err != nil {
		t.Skipf("this needs the right to mount a tmpfs: %v: %s", err, out)
	}
	t.Cleanup(func() { _ = exec.Command("umount", "--lazy", dir).Run() })
	return dir, func() {
		t.Helper()
		f, err := os.OpenFile(filepath.Join(dir, "filler"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		for err == nil {
			_, err = f.Write(make([]byte, 1<<20))
		}
		if f.Close(); !disk.IsFull(err) {
			t.Fatal(err)
		}
	}
}

func TestOnAFullDiskTheOperatorCanStillSignInRemoveAndRollBack(t *testing.T) {
	t.Parallel()
	mount, fill := smallDisk(t)
	in := &install{t: t, dir: filepath.Join(mount, "data")}
	in.configure(quiet, lenient)
	in.do("import", bulk(t, "heron", 300, 60))
	first, second := in.release(), in.release()
	in.do("compact") // so that the store has no free pages to write to
	want := func(version string, pages int) {
		t.Helper()
		if got := in.search("heron"); got.Total != pages || got.Version != version {
			t.Fatalf("%d pages in version %s, want %d in %s", got.Total, got.Version, pages, version)
		}
	}

	fill()
	in.do("remove", "https://example.org/7", "--reason", "legal", "--note", "with the daemon down")
	fill()
	in.do("rollback")
	want(first, 299)

	fill()
	d := in.start()
	fill()
	operator := in.signedIn(d)
	fill()
	operator.post(http.StatusOK, "/admin/removals/remove", "url", "https://example.org/8", "reason", "legal", "note", "in the console", "confirmed", "true")
	d.awaitHits("heron", 298)
	fill()
	in.do("rollback")
	want(second, 298)
	fill()
	in.do("remove", "https://example.org/", "--prefix", "--reason", "owner", "--note", "all of it")
	want(second, 0)

	d.kill()
	want(second, 0)
	mentions(t, in.do("remove", "--list"), "with the daemon down", "in the console", "all of it")
}
