// Package config reads freshet.toml. A setting is either understood or refused with its line; none is ignored.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	_ "time/tzdata" // a static binary cannot count on the machine's zone files

	"github.com/pelletier/go-toml/v2"

	"freshet/internal/textfile"
)

// FileName is the settings file in the data folder.
const FileName = "freshet.toml"

// Config is every setting.
type Config struct {
	PublicURL  string     `toml:"public_url"`
	Timezone   Zone       `toml:"timezone"`
	Bot        Bot        `toml:"bot"`
	Crawl      Crawl      `toml:"crawl"`
	Tika       Tika       `toml:"tika"`
	Render     Render     `toml:"render"`
	Schedule   Schedule   `toml:"schedule"`
	Quarantine Quarantine `toml:"quarantine"`
	FastPath   FastPath   `toml:"fast_path"`
	IndexNow   IndexNow   `toml:"indexnow"`
	Gates      Gates      `toml:"gates"`
	Journal    Journal    `toml:"journal"`
	Search     Search     `toml:"search"`
	Web        Web        `toml:"web"`
	Auth       Auth       `toml:"auth"`
	HTTPS      HTTPS      `toml:"https"`
	Brand      Brand      `toml:"brand"`
	Hub        Hub        `toml:"hub"`
	Index      Index      `toml:"index"`
	Model      Model      `toml:"model"`
	Cluster    Cluster    `toml:"cluster"`
	Disk       Disk       `toml:"disk"`
	Alerts     Alerts     `toml:"alerts"`

	dir string
}

// Path resolves a file name from a setting: a relative one lies in the data folder.
func (c Config) Path(file string) string {
	if file == "" || filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(c.dir, file)
}

// Quarantine sets how pages that fail their checks are held back.
type Quarantine struct {
	// Grace is how long the last good copy stands in for a page, or a site, that has gone wrong.
	Grace Duration `toml:"grace"`
}

// IndexNow sets what /indexnow takes.
type IndexNow struct {
	// Open lets sites that are not crawled submit themselves, for the operator to approve.
	Open bool `toml:"open"`
}

// Journal sets how long the journals are kept.
type Journal struct {
	// Keep is how long after its end a frozen month keeps its journals. Zero keeps them for ever.
	Keep Duration `toml:"keep"`
}

// Default returns the settings of an installation without a file.
func Default() Config {
	return Config{
		Timezone:   Zone{time.UTC},
		Bot:        defaultBot(),
		Crawl:      defaultCrawl(),
		Tika:       defaultTika(),
		Render:     defaultRender(),
		Schedule:   defaultSchedule(),
		Quarantine: Quarantine{Grace: Duration{72 * time.Hour}},
		FastPath:   defaultFastPath(),
		Gates:      defaultGates(),
		Web:        defaultWeb(),
		Auth:       defaultAuth(),
		HTTPS:      defaultHTTPS(),
		Brand:      defaultBrand(),
		Hub:        defaultHub(),
		Index:      defaultIndex(),
		Model:      defaultModel(),
		Cluster:    defaultCluster(),
		Alerts:     defaultAlerts(),
	}
}

// Load reads the settings of a data folder. The file is optional.
func Load(dir string) (Config, error) {
	path := filepath.Join(dir, FileName)
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return Config{}, fmt.Errorf("read the settings: %w; run as the data folder's owner, or choose another with --data", err)
	}
	c, err := Parse(data)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	c.dir = dir
	return c, nil
}

// Parse reads the text of a settings file over the defaults.
func Parse(data []byte) (Config, error) {
	text, err := textfile.Read(bytes.NewReader(data))
	if err != nil {
		return Config{}, err
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	c, err := decode(text)
	if err != nil {
		return Config{}, explain(err, text)
	}
	return c, c.Validate()
}

func decode(text string) (Config, error) {
	c := Default()
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&c)
	return c, err
}

// Validate refuses values that are well formed but cannot be meant.
func (c Config) Validate() error {
	return errors.Join(c.validatePublicURL(), c.Bot.validate(), c.Crawl.validate(), c.Render.validate(), c.Tika.validate(), c.FastPath.validate(),
		c.Gates.validate(), c.Web.validate(), c.validateAuth(), c.validateHTTPS(),
		c.Brand.validate(), c.Hub.validate(), c.Index.validate(), c.Model.validate(), c.Cluster.validate(), c.Disk.validate(), c.Alerts.validate())
}

func (c Config) validatePublicURL() error {
	if c.PublicURL == "" {
		return nil
	}
	u, err := url.Parse(c.PublicURL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" ||
		u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return fmt.Errorf(`public_url is %q; write the address that visitors type, such as "https://example.org/search"`, c.PublicURL)
	}
	return nil
}
