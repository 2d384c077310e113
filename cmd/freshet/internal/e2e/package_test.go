package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"freshet/internal/store"
)

func shell(t *testing.T, name string, args ...string) string {
	t.Helper()
	cmd := exec.Command(name, args...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

// openFolder is a temporary folder that every user can enter.
func openFolder(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "freshet-package")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	return dir
}

// asUser returns an installation of program that runs in the root folder, and as the named user if the test is root.
func asUser(t *testing.T, name, program string) *install {
	t.Helper()
	in := &install{t: t, program: program, workDir: "/", env: []string{"HOME=/nonexistent"}}
	if os.Geteuid() == 0 {
		u, err := user.Lookup(name)
		if err != nil {
			t.Fatal(err)
		}
		uid, _ := strconv.Atoi(u.Uid)
		gid, _ := strconv.Atoi(u.Gid)
		in.user = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	return in
}

func TestThePackagesInstallAndRun(t *testing.T) {
	if os.Getenv("FRESHET_INSTALL") == "" {
		t.Skip("set FRESHET_INSTALL=1, as root on a Debian machine that may be changed, to build and install the packages")
	}
	t.Parallel()
	const data = "/var/lib/freshet"
	if _, err := os.Stat(data); err == nil {
		t.Fatalf("%s exists, and this test would delete it", data)
	}
	dist := openFolder(t)
	built := strings.Fields(shell(t, repository+"/cmd/freshet/packaging/build", dist))
	if len(built) != 2 {
		t.Fatalf("built %q, want a tarball and a .deb", built)
	}

	shell(t, "tar", "-xzf", built[0], "-C", dist, "--strip-components=1")
	unpacked := asUser(t, "nobody", filepath.Join(dist, "bin", "freshet"))
	mentions(t, unpacked.do("version"), strings.TrimSpace(shell(t, "git", "rev-parse", "--short=12", "HEAD")), fmt.Sprint("store ", store.Format))
	demo := unpacked.launch("demo", "--listen", "127.0.0.1:0")
	demoAnswers(t, demo)
	demo.stop()
	mentions(t, shell(t, "man", "-l", filepath.Join(dist, "share/man/man1/freshet.1.gz")), "freshet rollback", "max_lost")

	t.Cleanup(func() {
		shell(t, "dpkg", "--purge", "freshet")
		shell(t, "userdel", "freshet")
		_ = os.RemoveAll(data)
	})
	shell(t, "dpkg", "--install", built[1])
	mentions(t, shell(t, "dpkg", "--listfiles", "freshet"), "/lib/systemd/system/freshet.service", "man1/freshet.1.gz",
		"completions/freshet", "_freshet", "freshet.fish", "docs/examples/nats/nats.conf")
	for _, role := range []string{"worker", "replica"} {
		mentions(t, shell(t, "cat", "/lib/systemd/system/freshet-"+role+".service"), "\nExecStart=/usr/bin/freshet "+role+" $FRESHET_"+strings.ToUpper(role)+"_FLAGS\n",
			"FRESHET_DATA="+data+"-"+role+" ", "\nStateDirectory=freshet-"+role+"\n", "\nInaccessiblePaths=-"+data+"\n", "\nProtectSystem=strict\n")
	}
	demo = asUser(t, "nobody", "/usr/bin/freshet").launch("demo", "--listen", "127.0.0.1:0")
	demoAnswers(t, demo)
	demo.stop()

	service, root := asUser(t, "freshet", "/usr/bin/freshet"), &install{t: t, dir: data, program: "/usr/bin/freshet"}
	service.dir = data
	mentions(t, root.exits(1, "sources").stderr, "sudo -u freshet")
	running := service.start()
	web := newSite(t)
	web.page("/tides", "Tide tables", "The neap tide follows the quarter moon.")
	root.do("add", "--own", web.url)
	root.do("crawl")
	root.do("build")
	mentions(t, root.do("search", "neap"), "Tide tables")
	root.do("backup", filepath.Join(t.TempDir(), "where-the-service-cannot-write.tar.gz"))
	running.stop()

	shell(t, "dpkg", "--install", built[1])
	mentions(t, service.do("search", "neap"), "Tide tables")
	shell(t, "dpkg", "--purge", "freshet")
	if _, err := os.Stat(data + "/store.db"); err != nil {
		t.Errorf("a purge took the data: %v", err)
	}
}
