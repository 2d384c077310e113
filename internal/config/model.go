package config

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
)

// Model names a server that embeds text, in place of a model inside Freshet.
type Model struct {
	// URL is the base of an OpenAI embeddings API, and Name the model to ask it for.
	URL     string `toml:"url"`
	Name    string `toml:"name"`
	KeyFile string `toml:"key_file"`
	CAFile  string `toml:"ca_file"`
	// Batch is the most texts in one request, and Timeout how long that may take.
	Batch   int      `toml:"batch"`
	Timeout Duration `toml:"timeout"`

	// QueryPrefix and PassagePrefix, if either is set, replace those of the model, also of one inside Freshet.
	QueryPrefix   string `toml:"query_prefix"`
	PassagePrefix string `toml:"passage_prefix"`
}

func defaultModel() Model { return Model{Batch: 32, Timeout: Duration{2 * time.Minute}} }

func (m Model) validate() error {
	u, err := url.Parse(m.URL)
	switch {
	case strings.ContainsAny(m.URL, "@?#"): // the address is not repeated, since the error may reach a log
		return errors.New("model.url holds a password or a query; write the plain address, and put a key in model.key_file")
	case m.URL != "" && (err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == ""):
		return fmt.Errorf(`model.url is %q; write the base of the server's API, such as "http://127.0.0.1:11434/v1"`, m.URL)
	case m.URL != "" && m.Name == "":
		return errors.New("model.url needs model.name, the model to ask the server for")
	case m.URL == "" && m.Name+m.KeyFile+m.CAFile != "":
		return errors.New("model.name, model.key_file and model.ca_file are for a server; set model.url, or remove them and run `freshet model get`")
	case m.Batch < 1 || m.Batch > 2048:
		return fmt.Errorf("model.batch is %d; write a number from 1 to 2048", m.Batch)
	case m.Timeout.Duration == 0:
		return errors.New(`model.timeout is 0; write a time such as "2m"`)
	}
	return nil
}
