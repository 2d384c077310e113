package frontend

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"sync"

	"freshet/internal/config"
	"freshet/web/auth"
	"freshet/web/brand"
)

// Describer is the daemon's side. Set its fields before the first call.
type Describer struct {
	// Config has the public URL filled in.
	Config     config.Config
	Keys       *auth.Keys
	AllPublic  func() (bool, error)
	OwnSources func() []string

	mu      sync.Mutex
	last    description
	sources []string
	encoded []byte
}

// Describe returns what Pages.Apply takes, as the same bytes while nothing has changed.
// What cannot be read is left out, which opens nothing, so that it keeps no removal from the replicas.
func (d *Describer) Describe() ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.encoded == nil {
		d.last.Settings = settingsOf(d.Config)
		branding, _ := brand.Load(d.Config)
		d.last.Settings.BrandFiles = branding.Files
		d.last.Settings.Provider.Authorities, _ = os.ReadFile(d.Config.Path(d.Config.Auth.OIDC.CAFile))
	}
	now := access{OwnSources: d.last.Access.OwnSources}
	now.Keys, _ = d.Keys.Share(d.Config.Auth.OIDC.Issuer != "")
	if all, err := d.AllPublic(); err == nil {
		now.AllPublic = all
	}
	if sources := d.OwnSources(); !slices.Equal(sources, d.sources) {
		d.sources, now.OwnSources = sources, nil
		for _, url := range sources {
			now.OwnSources = append(now.OwnSources, digest(url))
		}
		slices.Sort(now.OwnSources)
	}
	if d.encoded != nil && reflect.DeepEqual(now, d.last.Access) {
		return d.encoded, nil
	}
	var err error
	d.last.Access = now
	d.encoded, err = json.Marshal(d.last)
	return d.encoded, err
}
