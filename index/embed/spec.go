package embed

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/config"
	"freshet/internal/datadir"
)

// Spec names a model. It is plain data without a secret, to be stored or sent to another process.
type Spec struct {
	// ID changes whenever the vectors would. It is 16 hexadecimal digits.
	ID   string `json:"id"`
	Name string `json:"name"`
	// A model has either the Checksum of its files, or the URL of its server.
	Checksum string `json:"checksum,omitempty"`
	URL      string `json:"url,omitempty"`

	QueryPrefix   string `json:"query_prefix,omitempty"`
	PassagePrefix string `json:"passage_prefix,omitempty"`

	// The rest says how to reach the model from this machine today. At sets it.
	Dir     string        `json:"dir,omitempty"`
	KeyFile string        `json:"key_file,omitempty"`
	CAFile  string        `json:"ca_file,omitempty"`
	Batch   int           `json:"batch,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Chosen returns the model that the operator wants: the server in the settings, or else the one last got or named by a command.
// It reads one small file.
func Chosen(dataDir string, cfg config.Config) (spec Spec, on bool, err error) {
	if cfg.Model.URL != "" {
		spec = Spec{Name: cfg.Model.Name, URL: endpoint(cfg.Model.URL)}
		spec.QueryPrefix, spec.PassagePrefix = usualPrefixes(spec.Name)
	} else if spec, err = readSpec(filepath.Join(dataDir, datadir.ChosenModel)); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return Spec{}, false, nil
	} else if err != nil {
		return Spec{}, false, fmt.Errorf("read the choice of model: %w; choose again with `freshet model get`", err)
	}
	if cfg.Model.QueryPrefix != "" || cfg.Model.PassagePrefix != "" {
		spec.QueryPrefix, spec.PassagePrefix = cfg.Model.QueryPrefix, cfg.Model.PassagePrefix
	}
	return spec.withID().At(dataDir, cfg), true, nil
}

// Portable returns the Spec without what At has set.
func (s Spec) Portable() Spec {
	s.Dir, s.KeyFile, s.CAFile, s.Batch, s.Timeout = "", "", "", 0, 0
	return s
}

// At readies a stored Spec for Open. The data folder may have moved since it was stored, and the settings may have changed.
func (s Spec) At(dataDir string, cfg config.Config) Spec {
	if s = s.Portable(); s.URL == "" {
		if absolute, err := filepath.Abs(dataDir); err == nil {
			dataDir = absolute
		}
		s.Dir = filepath.Join(dataDir, datadir.Models, fmt.Sprintf("%.16s", s.Checksum))
		return s
	}
	s.Batch, s.Timeout = cfg.Model.Batch, cfg.Model.Timeout.Duration
	if s.URL == endpoint(cfg.Model.URL) { // a former server is not sent the key of today's
		s.KeyFile, s.CAFile = cfg.Path(cfg.Model.KeyFile), cfg.Path(cfg.Model.CAFile)
	}
	return s
}

func (s Spec) withID() Spec {
	model := []string{s.Checksum}
	if s.URL != "" {
		model = []string{s.URL, s.Name}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", model, s.QueryPrefix, s.PassagePrefix))
	s.ID = fmt.Sprintf("%x", sum[:8])
	return s
}

func readSpec(path string) (spec Spec, err error) {
	if err := atomicfile.ReadJSON(path, &spec); err != nil {
		return Spec{}, err
	}
	if len(spec.Checksum) != 2*sha256.Size || strings.Trim(spec.Checksum, "0123456789abcdef") != "" || spec.URL != "" {
		return Spec{}, fmt.Errorf("%s names no model", path)
	}
	return spec, nil
}

func endpoint(base string) string {
	return strings.TrimSuffix(strings.TrimRight(base, "/"), "/embeddings") + "/embeddings"
}

// usualPrefixes knows the families that need prefixes, and say so in no file that a program reads.
func usualPrefixes(name string) (query, passage string) {
	switch name = strings.ToLower(name); {
	case strings.Contains(name, "e5-small"), strings.Contains(name, "e5-base"), strings.Contains(name, "e5-large") && !strings.Contains(name, "instruct"):
		return "query: ", "passage: "
	case strings.Contains(name, "nomic-embed-text"):
		return "search_query: ", "search_document: "
	}
	return "", ""
}
