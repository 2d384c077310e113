package config

import "fmt"

// Index chooses what holds the versions.
type Index struct {
	Engine string `toml:"engine"`
	// Keep is how many versions stay on the disk, live and standby included.
	Keep int `toml:"keep"`
}

func defaultIndex() Index { return Index{Engine: "bleve", Keep: 3} }

func (i Index) validate() error {
	if i.Engine != "bleve" {
		return fmt.Errorf(`index.engine is %q; this program has only "bleve"`, i.Engine)
	}
	if i.Keep < 2 {
		return fmt.Errorf("index.keep is %d; write 2 or more, since live and standby are always kept", i.Keep)
	}
	return nil
}
