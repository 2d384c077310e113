package serve

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// Stamp summarizes a folder's files without reading them. It changes whenever one is written or deleted.
func Stamp(dir string) string {
	var stamp strings.Builder
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			fmt.Fprintln(&stamp, path, info.Size(), info.ModTime().UnixNano())
		}
		return err
	})
	return stamp.String()
}
