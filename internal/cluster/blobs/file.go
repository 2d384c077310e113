package blobs

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"
)

// File names a file by its content. The checksum is that of a version's manifest.
type File struct {
	Checksum string `json:"xxh64"`
	Bytes    int64  `json:"bytes"`
}

func (f File) String() string { return fmt.Sprintf("%s-%d", f.Checksum, f.Bytes) }

// parts is how many objects hold the file.
func (f File) parts() int64 { return (f.Bytes + partBytes - 1) / partBytes }

func checksum(hash *xxhash.Digest) string { return fmt.Sprintf("%016x", hash.Sum64()) }

// Describe reads content to its end.
func Describe(content io.Reader) (File, error) {
	hash := xxhash.New()
	size, err := io.Copy(hash, content)
	return File{checksum(hash), size}, err
}

// DescribeFile is Describe for the file at path.
func DescribeFile(path string) (File, error) {
	content, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer content.Close()
	return Describe(content)
}

// DescribeFolder returns the files under dir, by their paths in it.
func DescribeFolder(dir string) (map[string]File, error) {
	files := map[string]File{}
	return files, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = DescribeFile(filepath.Join(dir, path))
		}
		return err
	})
}
