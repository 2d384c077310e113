package frontend

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/cluster"
	"freshet/internal/config"
	"freshet/internal/datadir"
	"freshet/internal/textfile"
)

const (
	secretsSubject = "freshet.sign-in.secrets"
	callTimeout    = 2 * time.Second
)

// secrets are those of signing in by OpenID Connect.
type secrets struct {
	Cookies string `json:"cookies"`
	// ClientSecret is for the provider.client named by Client.
	Client       string `json:"client"`
	ClientSecret string `json:"client_secret"`
}

// AnswerSecrets gives replicas the secrets of signing in, if there is a provider, until ctx ends.
func (d *Describer) AnswerSecrets(ctx context.Context, c *cluster.Conn) error {
	oidc := d.Config.Auth.OIDC
	if oidc.Issuer == "" {
		return nil
	}
	return cluster.Answer(ctx, c, secretsSubject, func(string, struct{}) (s secrets, err error) {
		s.Client = settingsOf(d.Config).Provider.client()
		if s.Cookies, err = d.Keys.CookieSecret(); err == nil && oidc.ClientSecretFile != "" {
			s.ClientSecret, err = textfile.ReadPrivateSecret(d.Config.Path(oidc.ClientSecretFile))
		}
		return s, err
	})
}

func askSecrets(ctx context.Context, c *cluster.Conn) (secrets, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return cluster.Call[secrets](ctx, c, secretsSubject, struct{}{})
}

// providerFiles is the private folder in which a replica keeps what config.OIDC names as files.
type providerFiles string

func providerFilesIn(dataDir string) providerFiles {
	return providerFiles(filepath.Join(dataDir, datadir.Admin, "visitors", "provider"))
}

// update stores what is new, deletes what is no longer this provider's, and names the files in o. It reports whether any has changed.
func (dir providerFiles) update(p provider, offered secrets, o *config.OIDC) (changed bool, err error) {
	root, err := filepath.Abs(string(dir))
	if err != nil {
		return false, err
	}
	secretFile, caFile := filepath.Join(root, "secret-"+p.client()), filepath.Join(root, "authorities")
	wanted := map[string][]byte{caFile: p.Authorities}
	if wanted[secretFile], _ = os.ReadFile(secretFile); offered.Client == p.client() {
		wanted[secretFile] = []byte(offered.ClientSecret)
	}
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		if path := filepath.Join(root, entry.Name()); len(wanted[path]) == 0 {
			changed, err = true, errors.Join(err, os.Remove(path))
		}
	}
	for path, setting := range map[string]*string{secretFile: &o.ClientSecretFile, caFile: &o.CAFile} {
		if len(wanted[path]) == 0 {
			continue
		}
		*setting = path
		if old, _ := os.ReadFile(path); string(old) != string(wanted[path]) {
			changed, err = true, errors.Join(err, os.MkdirAll(root, 0o700), atomicfile.WriteBytes(path, wanted[path]))
		}
	}
	if err != nil {
		return changed, fmt.Errorf("keep the files for signing in: %w", err)
	}
	return changed, nil
}
