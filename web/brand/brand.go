// Package brand turns the operator's [brand] settings into what the pages need: a name, pictures and a style sheet.
package brand

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"freshet/internal/config"
	"freshet/internal/textfile"
)

// maxFileSize is generous for a file that every visitor loads.
const maxFileSize = 1 << 20

// Brand is the settings with their files read.
type Brand struct {
	config.Brand
	Files Files
}

// Files are served under /static, and copied into an export. A file that is not set has no name.
type Files struct{ Logo, Icon, Stylesheet File }

// File is named by us, so the operator's paths are never published.
type File struct {
	Name, Type string
	Body       []byte
}

// All returns the files that are set.
func (f Files) All() (files []File) {
	for _, file := range []File{f.Logo, f.Icon, f.Stylesheet} {
		if file.Name != "" {
			files = append(files, file)
		}
	}
	return files
}

// ShortName is the name within the 16 characters that OpenSearch descriptions allow.
func (b Brand) ShortName() string {
	if name := []rune(b.Name); len(name) > 16 {
		return strings.TrimSpace(string(name[:15])) + "…"
	}
	return b.Name
}

// Load reads the files that the settings name.
func Load(c config.Config) (b Brand, err error) {
	b.Brand = c.Brand
	if b.Files.Logo, err = loadPicture("logo", c.Path(b.Logo)); err != nil {
		return b, fmt.Errorf("brand.logo: %w", err)
	}
	if b.Files.Icon, err = loadPicture("icon", c.Path(b.Icon)); err != nil {
		return b, fmt.Errorf("brand.icon: %w", err)
	}
	own, err := loadStylesheet(c.Path(b.Stylesheet))
	if err != nil {
		return b, fmt.Errorf("brand.stylesheet: %w", err)
	}
	if css := palette(b.Accent) + own; css != "" {
		b.Files.Stylesheet = File{"brand.css", "text/css; charset=utf-8", []byte(css)}
	}
	return b, nil
}

var pictureEndings = map[string]string{
	"image/svg+xml": ".svg", "image/png": ".png", "image/jpeg": ".jpg", "image/webp": ".webp", "image/gif": ".gif", "image/x-icon": ".ico",
}

func loadPicture(role, path string) (File, error) {
	if path == "" {
		return File{}, nil
	}
	body, err := read(path)
	if err != nil {
		return File{}, err
	}
	mediaType := http.DetectContentType(body)
	if strings.EqualFold(filepath.Ext(path), ".svg") && bytes.Contains(body, []byte("<svg")) {
		mediaType = "image/svg+xml" // which has no signature to detect
	}
	if pictureEndings[mediaType] == "" {
		return File{}, fmt.Errorf("%s is not an SVG, PNG, JPEG, WebP, GIF or ICO picture", path)
	}
	return File{"brand-" + role + pictureEndings[mediaType], mediaType, body}, nil
}

func loadStylesheet(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	body, err := read(path)
	if err != nil {
		return "", err
	}
	return textfile.Read(bytes.NewReader(body))
}

func read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	body, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if len(body) > maxFileSize {
		return nil, errors.New(path + " is larger than 1 MiB")
	}
	return body, err
}
