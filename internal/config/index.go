package config

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// Engine is what holds an index.
type Engine string

// The engines: files in the data folder, or a cluster.
const (
	Bleve      Engine = "bleve"
	OpenSearch Engine = "opensearch"
)

// Index chooses what holds the versions.
type Index struct {
	// Engine holds the next version. Those that exist stay where they were built.
	Engine Engine `toml:"engine"`
	// Keep is how many versions stay, live and standby included.
	Keep int `toml:"keep"`

	// URLs are nodes of the OpenSearch cluster. They are used with either engine, since the standby may be on the cluster.
	URLs []string `toml:"urls"`
	// Prefix begins the name of every index and alias that Freshet makes in the cluster.
	Prefix       string `toml:"prefix"`
	CAFile       string `toml:"ca_file"`
	Username     string `toml:"username"`
	PasswordFile string `toml:"password_file"`
	Shards       int    `toml:"shards"`
	Replicas     int    `toml:"replicas"`
}

func defaultIndex() Index {
	return Index{Engine: Bleve, Keep: 3, Prefix: "freshet", Shards: 1, Replicas: 1}
}

// A prefix has no character that OpenSearch refuses in a name or reads as a pattern.
var indexPrefix = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,99}$`)

func (i Index) validate() (err error) {
	refuse := func(wrong bool, format string, args ...any) {
		if wrong {
			err = errors.Join(err, fmt.Errorf(format, args...))
		}
	}
	refuse(i.Engine != Bleve && i.Engine != OpenSearch, "index.engine is %q; write %q or %q", i.Engine, Bleve, OpenSearch)
	refuse(i.Keep < 2, "index.keep is %d; write 2 or more, since live and standby are always kept", i.Keep)
	refuse(i.Engine == OpenSearch && len(i.URLs) == 0,
		`index.engine is %q and index.urls names no node; write such as urls = ["http://127.0.0.1:9200"]`, i.Engine)
	refuse(!indexPrefix.MatchString(i.Prefix),
		`index.prefix is %q; write up to 100 small letters, digits, "-" and "_", starting with a letter or digit`, i.Prefix)
	refuse((i.Username == "") != (i.PasswordFile == ""), "index.username and index.password_file go together; set both or neither")
	refuse(strings.Contains(i.Username, ":"), "index.username holds a colon; write the name alone, and the password in index.password_file")
	refuse(i.Shards < 1 || i.Shards > 1024, "index.shards is %d; write a number from 1 to 1024", i.Shards)
	refuse(i.Replicas < 0, "index.replicas is %d; write 1 to survive the loss of a node, or 0 for a cluster of one", i.Replicas)
	for _, node := range i.URLs {
		err = errors.Join(err, validateNode(node))
	}
	return err
}

func validateNode(node string) error {
	if strings.Contains(node, "@") { // the address is not repeated, since the error may reach a log
		return errors.New("index.urls holds a user name or password; move them to index.username and index.password_file")
	}
	u, err := url.Parse(node)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || strings.ContainsAny(node, ", ?#") {
		return fmt.Errorf(`index.urls holds %q; write each node in quotes of its own, such as ["https://node1:9200", "https://node2:9200"]`, node)
	}
	return nil
}
