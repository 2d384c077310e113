package localfile

import (
	"path/filepath"
	"slices"
	"strings"

	"freshet/crawl/extract"
)

// toolFolders hold copies of other files, or deleted ones: those of Sphinx, of macOS's archives, of Windows, and of storage servers.
var toolFolders = []string{
	"_sources", "__macosx", "$recycle.bin", "recycler", "system volume information", "dfsrprivate", "#recycle", "#snapshot", "~snapshot",
	"@eadir", "@recycle", "@recently-snapshot", "lost+found",
}

// IsUnpublished reports whether a name is that of a hidden file, a lock file of Office, or a tool's folder.
func IsUnpublished(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || slices.Contains(toolFolders, strings.ToLower(name))
}

// IsDocument reports whether a file of this name is read.
func IsDocument(name string) bool {
	_, readable := extract.ByEnding(name)
	return readable && !IsUnpublished(name) && name != "robots.txt"
}

// Resolved returns a path without its links, as far as they can be followed.
func Resolved(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolved(parent), filepath.Base(path))
	}
	return path
}

// Within returns the path that leads from a folder down to another, if that lies in it.
func Within(folder, other string) (name string, ok bool) {
	name, err := filepath.Rel(Resolved(folder), Resolved(other))
	return name, err == nil && name != "." && filepath.IsLocal(name)
}
