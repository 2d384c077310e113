package config

import (
	"strings"
	"testing"
)

func TestAClusterNeedsOnlyItsNodes(t *testing.T) {
	c, err := Parse([]byte("[index]\nengine = \"opensearch\"\nurls = [\"https://node1:9200/\", \"http://[::1]:9200\"]"))
	if err != nil || c.Index.Engine != OpenSearch || len(c.Index.URLs) != 2 || c.Index.Replicas != 1 {
		t.Errorf("%+v: %v", c.Index, err)
	}
}

func TestBadIndexSettingsAreNamedAndNoPasswordIsRepeated(t *testing.T) {
	for line, want := range map[string]string{
		`engine = "elastic"`:                      `write "bleve" or "opensearch"`,
		`engine = "opensearch"`:                   "index.urls names no node",
		`urls = "http://node1:9200"`:              "takes a list",
		`urls = ["node1:9200"]`:                   "https://node1:9200",
		`urls = ["http://a:9200, http://b:9200"]`: "quotes of its own",
		`urls = ["https://ann:hunter2@a:9200"]`:   "index.password_file",
		`username = "ann:hunter2"`:                "the name alone",
		`username = "ann"`:                        "set both",
		`password = "hunter2"`:                    "no setting",
		`prefix = "fresh*"`:                       "index.prefix",
		`prefix = ""`:                             "index.prefix",
		`shards = 0`:                              "index.shards",
		`replicas = -1`:                           "index.replicas",
	} {
		_, err := Parse([]byte("[index]\n" + line))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", line, err)
		}
	}
}
