package config

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// Cluster says how to reach the NATS servers through which the daemon, its workers and its replicas talk.
type Cluster struct {
	URLs            []string `toml:"urls"`
	CAFile          string   `toml:"ca_file"`
	Username        string   `toml:"username"`
	PasswordFile    string   `toml:"password_file"`
	CredentialsFile string   `toml:"credentials_file"`
	// Name is that of this worker or replica.
	Name string `toml:"name"`
	// Trusted marks a worker for the sources that not every worker may see.
	Trusted bool `toml:"trusted"`
	// ExpectWorkers makes it a trouble that no worker is alive.
	ExpectWorkers bool `toml:"expect_workers"`
	// MaxSilence is how long a replica goes on answering without catching up with the daemon. The daemon's setting counts.
	MaxSilence Duration `toml:"max_silence"`
}

// minSilence outlasts the election after a NATS server has failed.
const minSilence = 10 * time.Second

func defaultCluster() Cluster {
	return Cluster{ExpectWorkers: true, MaxSilence: Duration{24 * time.Hour}}
}

// On reports whether there is a cluster.
func (c Cluster) On() bool { return len(c.URLs) > 0 }

// PeerName matches the name of a worker or a replica, which is also a part of NATS subjects.
var PeerName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$`)

func (c Cluster) validate() (err error) {
	refuse := func(wrong bool, format string, args ...any) {
		if wrong {
			err = errors.Join(err, fmt.Errorf(format, args...))
		}
	}
	refuse((c.Username == "") != (c.PasswordFile == ""), "cluster.username and cluster.password_file go together; set both or neither")
	refuse(c.Username != "" && c.CredentialsFile != "", "cluster.username and cluster.credentials_file are two ways to sign in; set one")
	refuse(c.Name != "" && !PeerName.MatchString(c.Name),
		`cluster.name is %q; write up to 63 letters, digits, "-" and "_", starting with a letter or digit`, c.Name)
	refuse(c.MaxSilence.Duration < minSilence, `cluster.max_silence is %s; the least is "%s"`, c.MaxSilence, minSilence)
	for _, server := range c.URLs {
		if strings.Contains(server, "@") { // the address is not repeated, since the error may reach a log
			refuse(true, "cluster.urls holds a user name or password; move them to cluster.username and cluster.password_file")
			continue
		}
		u, parseErr := url.Parse(server)
		refuse(parseErr != nil || (u.Scheme != "nats" && u.Scheme != "tls") || u.Hostname() == "" || strings.ContainsAny(server, ", ?#"),
			`cluster.urls holds %q; write each NATS server in quotes of its own, such as ["tls://nats1:4222", "tls://nats2:4222"]`, server)
	}
	return err
}
