// Package cluster connects the daemon, its workers and its replicas through NATS, and tells the daemon which of them are there.
//
// Every subject begins with "freshet.", and the name of every stream with "FRESHET_" or, for a bucket, "freshet_".
// What each role may do with them is in docs/examples/nats/nats.conf.
package cluster

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"freshet/internal/cacerts"
	"freshet/internal/config"
	"freshet/internal/guard"
	"freshet/internal/textfile"
)

// Role is what a process does in the cluster. Each has a NATS user of its own.
type Role string

// A TrustedWorker also takes the sources that have credentials, private addresses or limited pages.
const (
	Daemon        Role = "daemon"
	Worker        Role = "worker"
	TrustedWorker Role = "trusted"
	Replica       Role = "replica"
)

// Works reports whether the role is that of a worker, trusted or not.
func (r Role) Works() bool { return r == Worker || r == TrustedWorker }

// inboxes begins the subjects on which replies arrive. Each role has its own part of them, so none can read another's.
const inboxes = "_INBOX.freshet."

// Conn is a connection that comes back by itself. While it is down, publishing fails at once and nothing is sent later.
type Conn struct {
	*nats.Conn
	JetStream jetstream.JetStream
	Role      Role

	mu sync.Mutex
	// cause is why the last attempt to connect failed, and denied the first thing that NATS has not permitted on this connection.
	cause, denied error
}

// Connect returns an error only for wrong settings. If no server answers, it keeps trying in the background.
func Connect(cfg config.Config, role Role) (*Conn, error) {
	options, err := security(cfg)
	if err != nil {
		return nil, err
	}
	c := &Conn{Role: role}
	c.Conn, err = nats.Connect(strings.Join(cfg.Cluster.URLs, ","), append(options,
		nats.Name("freshet "+string(role)), nats.CustomInboxPrefix(inboxes+string(role)), nats.IgnoreDiscoveredServers(),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(500*time.Millisecond), nats.ReconnectJitter(100*time.Millisecond, 100*time.Millisecond), nats.ReconnectBufSize(-1),
		// A server that has fallen silent is left before the daemon counts a peer as lost.
		nats.PingInterval(2*time.Second), nats.MaxPingsOutstanding(3), nats.FlusherTimeout(LostAfter),
		nats.NoCallbacksAfterClientClose(), nats.ConnectHandler(c.connected), nats.ReconnectHandler(c.connected),
		nats.DisconnectErrHandler(c.failed), nats.ReconnectErrHandler(c.failed), nats.ErrorHandler(c.complained),
	)...)
	if err != nil {
		return nil, fmt.Errorf("connect to NATS: %w", err)
	}
	c.JetStream, err = jetstream.New(c.Conn)
	return c, err
}

func security(cfg config.Config) (options []nats.Option, err error) {
	settings := cfg.Cluster
	roots, err := cacerts.Load("cluster.ca_file", cfg.Path(settings.CAFile))
	if err != nil {
		return nil, err
	}
	if roots != nil || slices.ContainsFunc(settings.URLs, func(url string) bool { return strings.HasPrefix(strings.ToLower(url), "tls:") }) {
		options = append(options, nats.Secure(cmp.Or(roots, &tls.Config{})))
	} else {
		options = append(options, nats.Dialer(&net.Dialer{Timeout: nats.DefaultTimeout, Control: refusePublic}))
	}
	if settings.Username != "" {
		password, err := textfile.ReadPrivateSecret(cfg.Path(settings.PasswordFile))
		if err != nil {
			return nil, fmt.Errorf("cluster.password_file: %w", err)
		}
		options = append(options, nats.UserInfo(settings.Username, password))
	}
	if settings.CredentialsFile != "" {
		text, err := textfile.ReadPrivate(cfg.Path(settings.CredentialsFile))
		if err == nil {
			_, err = nkeys.ParseDecoratedUserNKey([]byte(text))
		}
		if err != nil {
			return nil, fmt.Errorf("cluster.credentials_file is no usable .creds file: %w", err)
		}
		options = append(options, nats.UserCredentialBytes([]byte(text)))
	}
	return options, nil
}

// refusePublic keeps pages and credentials from crossing a public network in clear.
func refusePublic(_, address string, _ syscall.RawConn) error {
	if to, err := netip.ParseAddrPort(address); err != nil || !guard.Private(to.Addr()) {
		return errors.New("the address is public, so it needs TLS; write tls:// in cluster.urls")
	}
	return nil
}

func (c *Conn) connected(nc *nats.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cause, c.denied = nil, nil
	slog.Debug("connected to NATS", "server", nc.ConnectedUrlRedacted())
}

func (c *Conn) failed(_ *nats.Conn, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cause = cmp.Or(err, c.cause)
}

func (c *Conn) complained(nc *nats.Conn, _ *nats.Subscription, err error) {
	if isRefusal(err) {
		c.failed(nc, err)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !errors.Is(err, nats.ErrPermissionViolation) {
		slog.Warn("NATS reports an error", "error", err)
	} else if c.denied == nil {
		c.denied = err
	}
}

func isRefusal(err error) bool {
	return errors.Is(err, nats.ErrAuthorization) || errors.Is(err, nats.ErrAuthExpired) || errors.Is(err, nats.ErrAuthRevoked)
}

// Problem says in plain words why the connection cannot do its work now, or is nil.
func (c *Conn) Problem() error {
	up := c.IsConnected()
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case up && c.denied != nil:
		check := "cluster.username"
		if c.Role.Works() {
			check += ", and that cluster.trusted is true just for the user of trusted workers"
		}
		return fmt.Errorf("the NATS user lacks the rights of the role %q; check %s, then restart (%w)", c.Role, check, c.denied)
	case up:
		return nil
	case isRefusal(c.cause):
		return errors.New("NATS refuses the credentials; check cluster.username and cluster.password_file, or cluster.credentials_file")
	}
	return fmt.Errorf("no NATS server can be reached: %w", cacerts.Explain(cmp.Or(c.cause, nats.ErrNoServers), "cluster.ca_file"))
}

// Copies is how many servers are to hold a new stream: three in a cluster, so that it survives the loss of one.
func (c *Conn) Copies() int {
	if c.ConnectedClusterName() == "" {
		return 1
	}
	return 3
}
