package release

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"freshet/index"
	"freshet/internal/atomicfile"
	"freshet/internal/config"
	"freshet/internal/textfile"
)

// markFile holds the mark: a random word in the names of this folder's indexes, which tells them from others with the same prefix.
// It exists while the cluster may hold any. A backup leaves it out, so a restored copy cannot prune the original's.
const markFile = "cluster-mark"

var (
	markPattern = regexp.MustCompile(`^[a-z0-9]{8}$`)
	errNoNodes  = errors.New("its index is in an OpenSearch cluster, and index.urls names none")
)

// NewMark returns a mark that no index has yet.
func NewMark() string { return strings.ToLower(rand.Text()[:8]) }

// readMark returns the folder's mark, or a new one if it has none or is a copy of the folder that the mark belongs to.
func (f folder) readMark() (mark string, found bool) {
	data, _ := os.ReadFile(f.path(markFile))
	if mark = strings.TrimSpace(string(data)); markPattern.MatchString(mark) && !f.isCopy() {
		return mark, true
	}
	return NewMark(), false
}

func (f folder) writeMark(mark string) error {
	return atomicfile.WriteBytes(f.path(markFile), []byte(mark+"\n"))
}

// clusterSettings reads the password anew each time, so that it can be changed under a running daemon.
func clusterSettings(cfg config.Config, mark string) (s index.ClusterSettings, err error) {
	i := cfg.Index
	if len(i.URLs) == 0 {
		return s, errNoNodes
	}
	s = index.ClusterSettings{
		URLs: i.URLs, Username: i.Username, CAFile: cfg.Path(i.CAFile),
		Prefix: i.Prefix, Installation: mark, Shards: i.Shards, Replicas: i.Replicas,
	}
	if i.PasswordFile != "" {
		if s.Password, err = textfile.ReadPrivateSecret(cfg.Path(i.PasswordFile)); err != nil {
			return s, fmt.Errorf("%w: index.password_file: %w", index.ErrUnavailable, err)
		}
	}
	return s, nil
}

// WithCluster calls use with the cluster that the settings name. It can touch only the indexes whose names contain mark.
func WithCluster(cfg config.Config, mark string, use func(*index.Cluster) error) error {
	settings, err := clusterSettings(cfg, mark)
	if err != nil {
		return err
	}
	cluster, err := index.NewCluster(settings)
	if err != nil {
		return err
	}
	defer cluster.Close()
	return use(cluster)
}
