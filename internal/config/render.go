package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

// Render sets the browsers that read the sources added with --render.
type Render struct {
	// Browser is a program's name or its absolute path. Empty is the first Chromium on PATH.
	Browser string `toml:"browser"`
	// Browsers is how many pages are rendered at once.
	Browsers int `toml:"browsers"`
	// Timeout is how long a page may run, not counting its waits for the fetcher.
	Timeout Duration `toml:"timeout"`
	// Memory is the most that one browser may take, with its page.
	Memory Size `toml:"memory"`
}

func defaultRender() Render {
	return Render{Browsers: 2, Timeout: Duration{30 * time.Second}, Memory: Size{768 << 20}}
}

func (r Render) validate() error {
	switch {
	case strings.Contains(r.Browser, "/") && !filepath.IsAbs(r.Browser):
		return fmt.Errorf(`render.browser is %q; give a name on PATH or a whole path, such as "/usr/bin/chromium"`, r.Browser)
	case r.Browsers < 1 || r.Browsers > 32:
		return fmt.Errorf("render.browsers is %d; give 1 to 32", r.Browsers)
	case r.Timeout.Duration < time.Second:
		return fmt.Errorf(`render.timeout is %s; the least is "1s"`, r.Timeout)
	case r.Memory.Bytes < 256<<20:
		return fmt.Errorf(`render.memory is %s; a browser needs at least "256MiB"`, r.Memory)
	}
	return nil
}
