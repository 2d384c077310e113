// Package scriptsite makes two sites that show nothing without JavaScript, for tests and benchmarks: one with docsify,
// and an application built by Vite with Vue. Their code comes from npm, and is no part of this repository.
package scriptsite

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

// Variable names the node_modules folder that has the Packages.
const Variable = "FRESHET_NODE_MODULES"

// Packages are what the sites need from npm.
const Packages = "docsify vite vue vue-router"

//go:embed docsify vite
var sources embed.FS

// Article is a page of a site. Its Name is the last part of its address.
type Article struct {
	Name     string    `json:"name"`
	Title    string    `json:"title"`
	Sections []Section `json:"sections,omitempty"`
}

// Section is a heading with its paragraphs.
type Section struct {
	Title      string   `json:"title"`
	Paragraphs []string `json:"paragraphs"`
}

// Docsify writes a docsify site to dir. Its articles are at #/guide/NAME, and their text is in guide/NAME.md.
func Docsify(_ context.Context, modules, dir string, articles []Article) error {
	files := map[string]string{"README.md": "# Field guide\n\nThis guide describes what lives by the river.\n"}
	for _, a := range articles {
		files["_sidebar.md"] += fmt.Sprintf("- [%s](guide/%s.md)\n", a.Title, a.Name)
		blocks := []string{"# " + a.Title}
		for _, s := range a.Sections {
			blocks = append(append(blocks, "## "+s.Title), s.Paragraphs...)
		}
		files["guide/"+a.Name+".md"] = strings.Join(blocks, "\n\n") + "\n"
	}
	return errors.Join(copySources("docsify", dir), write(dir, files), os.CopyFS(filepath.Join(dir, "lib"), os.DirFS(filepath.Join(modules, "docsify/dist"))))
}

// Vite builds an application into dir. Its articles are at /guide/NAME, and their text is in api/NAME.json.
func Vite(ctx context.Context, modules, dir string, articles []Article) error {
	project, err := os.MkdirTemp("", "freshet-vite")
	if err != nil {
		return err
	}
	defer os.RemoveAll(project)
	if err := errors.Join(copySources("vite", project), os.Symlink(modules, filepath.Join(project, "node_modules"))); err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, filepath.Join(modules, ".bin/vite"), "build", project, "--outDir", dir).CombinedOutput(); err != nil {
		return fmt.Errorf("vite build: %w\n%s", err, output)
	}
	files := map[string]string{}
	var menu []Article
	for _, a := range articles {
		text, _ := json.Marshal(a) // it holds only strings
		files["api/"+a.Name+".json"], menu = string(text), append(menu, Article{Name: a.Name, Title: a.Title})
	}
	text, _ := json.Marshal(menu)
	files["menu.json"] = string(text)
	return write(dir, files)
}

func copySources(name, dir string) error {
	folder, err := fs.Sub(sources, name)
	if err != nil {
		return err
	}
	return os.CopyFS(dir, folder)
}

func write(dir string, files map[string]string) (err error) {
	for name, text := range files {
		name = filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644))
	}
	return err
}

// Handler serves a site as its hosts do: any path without an ending gets the front page.
func Handler(dir string) http.Handler {
	files := http.FileServer(http.Dir(dir))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path.Ext(r.URL.Path) == "" {
			http.ServeFile(w, r, filepath.Join(dir, "index.html"))
		} else {
			files.ServeHTTP(w, r)
		}
	})
}
