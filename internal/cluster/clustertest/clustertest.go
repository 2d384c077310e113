// Package clustertest runs real NATS servers on loopback for a test, from the example configuration that operators are given.
package clustertest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"freshet/internal/cacerts/catest"
	"freshet/internal/cluster"
	"freshet/internal/config"
)

// patience bounds every wait. It is long because only a failing test spends it.
const patience = 3 * time.Minute

// Servers are one NATS server or a cluster of three, with TLS and a user for each role.
type Servers struct {
	Nodes []*Node

	t   testing.TB
	dir string
}

// Node is one server's process.
type Node struct {
	// Address is where clients reach it.
	Address string
	// Dir holds its settings, its log and its streams.
	Dir string

	t   testing.TB
	cmd *exec.Cmd
}

// Program returns the path of the server, which is a tool in go.mod. The first call on a machine compiles it.
var Program = sync.OnceValues(func() (string, error) { return goOutput("tool", "-n", "nats-server") })

var module = sync.OnceValues(func() (string, error) { return goOutput("list", "-m", "-f", "{{.Dir}}") })

func goOutput(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("go %s: %s", strings.Join(args, " "), failed.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}

var clusterBlock = regexp.MustCompile(`(?ms)^cluster \{.*?^\}`)

// Start runs 1 or 3 servers until the test ends. One starts at once. Three take seconds to elect a leader.
func Start(t testing.TB, nodes int) *Servers {
	t.Helper()
	s := &Servers{t: t, dir: t.TempDir()}
	authority := catest.New(t)
	root := write(t, s.dir, "ca.pem", string(authority.Root))
	var shared strings.Builder
	fmt.Fprintf(&shared, "CERT_FILE: %q\nKEY_FILE: %q\n",
		write(t, s.dir, "server.pem", string(authority.Certificate)), write(t, s.dir, "key.pem", string(authority.Key)))
	for _, role := range []cluster.Role{cluster.Daemon, cluster.Worker, cluster.TrustedWorker, cluster.Replica} {
		password := rand.Text()
		write(t, s.dir, string(role), password)
		fmt.Fprintf(&shared, "%s_PASSWORD: %q\n", strings.ToUpper(string(role)), password)
	}
	routePassword, routeAddresses, routes := rand.Text(), make([]string, nodes), make([]string, nodes)
	for i := range nodes {
		routeAddresses[i] = FreeAddress(t)
		routes[i] = strconv.Quote("nats://route:" + routePassword + "@" + routeAddresses[i])
	}
	for i := range nodes {
		n := &Node{Address: FreeAddress(t), Dir: filepath.Join(s.dir, fmt.Sprint("nats", i)), t: t}
		own := fmt.Sprintf("NODE_NAME: %q\nCLIENT_ADDRESS: %q\nDATA_DIR: %q\n", filepath.Base(n.Dir), n.Address, n.Dir)
		settings := example(t)
		if nodes == 1 {
			settings = clusterBlock.ReplaceAllString(settings, "")
		} else {
			own += fmt.Sprintf("CA_FILE: %q\nROUTE_ADDRESS: %q\nROUTE_PASSWORD: %q\nROUTE_URLS: [%s]\n", root, routeAddresses[i], routePassword, strings.Join(routes, ", "))
		}
		write(t, n.Dir, "node.conf", own+shared.String())
		write(t, n.Dir, "nats.conf", settings)
		t.Cleanup(n.end)
		n.Start()
		s.Nodes = append(s.Nodes, n)
	}
	s.AwaitReady()
	return s
}

// StartPlain runs one server that has no settings but its address and those that are given.
func StartPlain(t testing.TB, settings string) *Node {
	t.Helper()
	n := &Node{Address: FreeAddress(t), Dir: t.TempDir(), t: t}
	write(t, n.Dir, "nats.conf", fmt.Sprintf("listen: %q\n%s\n", n.Address, settings))
	t.Cleanup(n.end)
	n.Start()
	return n
}

func example(t testing.TB) string {
	t.Helper()
	dir, err := module()
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(dir, "docs/examples/nats/nats.conf"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// AwaitReady returns once a stream can be made.
func (s *Servers) AwaitReady() {
	s.t.Helper()
	c := s.Connect(cluster.Daemon)
	defer c.Close()
	Eventually(s.t, "JetStream", func() bool {
		ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Second)
		defer cancel()
		_, err := c.JetStream.CreateOrUpdateStream(ctx, jetstream.StreamConfig{Name: "READY", Replicas: c.Copies(), Storage: jetstream.MemoryStorage})
		return err == nil && c.JetStream.DeleteStream(ctx, "READY") == nil
	})
}

// Settings returns the [cluster] table of a role, to which more lines may be added. Addresses replace those of the servers.
func (s *Servers) Settings(role cluster.Role, addresses ...string) string {
	if addresses == nil {
		for _, n := range s.Nodes {
			addresses = append(addresses, n.Address)
		}
	}
	return fmt.Sprintf("[cluster]\nurls = [\"tls://%s\"]\nca_file = %q\nusername = %q\npassword_file = %q\ntrusted = %t\n",
		strings.Join(addresses, `", "tls://`), filepath.Join(s.dir, "ca.pem"), role, filepath.Join(s.dir, string(role)), role == cluster.TrustedWorker)
}

// Config is Settings as a process reads them.
func (s *Servers) Config(role cluster.Role, addresses ...string) config.Config {
	s.t.Helper()
	cfg, err := config.Parse([]byte(s.Settings(role, addresses...)))
	if err != nil {
		s.t.Fatal(err)
	}
	return cfg
}

// Connect returns a role's connection once it is up. It is closed when the test ends.
func (s *Servers) Connect(role cluster.Role, addresses ...string) *cluster.Conn {
	s.t.Helper()
	c, err := cluster.Connect(s.Config(role, addresses...), role)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(c.Close)
	Eventually(s.t, "a connection to NATS", c.IsConnected)
	return c
}

// Start starts the node, again after Kill, and returns once it listens.
func (n *Node) Start() {
	n.t.Helper()
	program, err := Program()
	if err != nil {
		n.t.Fatal(err)
	}
	log, err := os.OpenFile(filepath.Join(n.Dir, "log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		n.t.Fatal(err)
	}
	defer log.Close()
	before := len(n.Log())
	n.cmd = exec.Command(program, "-c", filepath.Join(n.Dir, "nats.conf"))
	n.cmd.Stdout, n.cmd.Stderr = log, log
	if err := n.cmd.Start(); err != nil {
		n.t.Fatal(err)
	}
	Eventually(n.t, "a NATS server to start", func() bool {
		said := n.Log()[before:]
		if strings.Contains(said, "[FTL]") || strings.Contains(said, "nats-server: ") {
			n.t.Fatalf("a NATS server does not start:\n%s", said)
		}
		return strings.Contains(said, "Server is ready")
	})
}

// PID is that of the node's process, which must be running.
func (n *Node) PID() int { return n.cmd.Process.Pid }

// Kill is kill -9.
func (n *Node) Kill() {
	if n.cmd != nil {
		_ = n.cmd.Process.Kill()
		_ = n.cmd.Wait()
		n.cmd = nil
	}
}

// Log is all that the node has printed.
func (n *Node) Log() string {
	text, _ := os.ReadFile(filepath.Join(n.Dir, "log"))
	return string(text)
}

func (n *Node) end() {
	n.Kill()
	if log := n.Log(); n.t.Failed() {
		n.t.Logf("the end of the log of NATS at %s:\n%s", n.Address, log[max(0, len(log)-1000):])
	}
}

// Eventually waits for something that another process does.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for: %s", what)
		}
	}
}
