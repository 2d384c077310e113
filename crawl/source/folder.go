package source

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"freshet/internal/weburl"
)

// folderOptions are the settings that mean something for a folder. The others are about requests, and it makes none.
var folderOptions = []string{"folder", "trusted", "collection", "allow", "public", "include", "exclude", "select", "omit", "lang", "budget"}

// FitsFolder reports whether the setting of this name means something for a folder.
func FitsFolder(name string) bool { return slices.Contains(folderOptions, name) }

// IsFolder reports whether the source's pages are files on the server. Its URL then only begins their addresses, and is never fetched.
func (c Config) IsFolder() bool { return c.Folder != "" }

// FolderURL returns the normal form of the address that a person gives a folder.
func FolderURL(typed string) (string, error) {
	url, err := weburl.CompletePage(typed)
	if err == nil && strings.Contains(url, "?") {
		err = errors.New("a folder's address can have no query")
	}
	return strings.TrimSuffix(url, "/") + "/", err
}

func checkFolderPath(path string) error {
	if !filepath.IsAbs(path) {
		return fmt.Errorf("the folder %q must be named by its full path", path)
	}
	return nil
}

// CheckKind says why a source's URL or settings do not fit its being a folder, or its being none.
func (c Config) CheckKind() error {
	if !c.IsFolder() && weburl.IsFile(c.URL) {
		return errors.New("nothing is fetched from such an address; mount the share, and run `freshet add DIR --url ADDRESS` on the server")
	}
	if c.IsFolder() && c.SignIn != "" {
		return errors.New("a folder takes no credentials; give them to the command that mounts the share")
	}
	for _, o := range Options {
		if c.IsFolder() && len(o.Get(c)) > 0 && !FitsFolder(o.Name) {
			return fmt.Errorf("--%s is for sites, and means nothing for a folder", o.Name)
		}
	}
	return nil
}
