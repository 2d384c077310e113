package index

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/index/embed"
	"freshet/index/internal/pagelist"
	"freshet/internal/atomicfile"
	"freshet/internal/config"
	"freshet/internal/formatversion"
	"freshet/internal/journal"
)

const (
	manifestName   = "manifest.json"
	manifestFormat = 1
	// A manifest's checksum is computed over its own bytes, with this in the checksum's place.
	blankChecksum = "0000000000000000"
)

// Manifest describes a version: what is in it, where the change log takes over, and what the gates said.
type Manifest struct {
	Format int `json:"format"`
	// Checksum covers every byte of the manifest.
	Checksum    string    `json:"checksum"`
	IndexFormat int       `json:"index_format"`
	ID          string    `json:"id"`
	Built       time.Time `json:"built"`
	// Change is the revision that the build started from.
	Change uint64 `json:"change"`
	Pages  int    `json:"pages"`
	// Indexed is how many of those pages its own build read. It shares the others with the version before it.
	Indexed  int       `json:"indexed,omitempty"`
	Segments []Segment `json:"segments,omitempty"`
	Files    []File    `json:"files"`
	// Program is a checksum of the program that built it. Another one might index the same page differently, so it shares no segment.
	Program string `json:"program,omitempty"`

	Engine config.Engine `json:"engine"`
	// Index is the name of the version's index in a cluster, and IndexBytes the size of one copy of it when built.
	Index      string `json:"index,omitempty"`
	IndexBytes int64  `json:"index_bytes,omitempty"`

	// Model is the one that its searches by meaning use, if any.
	Model *embed.Spec `json:"model,omitempty"`

	Verdicts []journal.Verdict `json:"verdicts"`
	// Forced says that the operator overrode a failed gate, and Note why.
	Forced bool   `json:"forced,omitempty"`
	Note   string `json:"note,omitempty"`
}

// Segment is an unchanging part of an index, with the count of its pages that a version has deleted.
type Segment = pagelist.Segment

// OnCluster reports whether the index is in a cluster, and not among the files.
func (m Manifest) OnCluster() bool { return m.Engine == config.OpenSearch }

// File is one file of a version, by its path in the version's folder.
type File struct {
	Path     string `json:"path"`
	Bytes    int64  `json:"bytes"`
	Checksum string `json:"xxh64"`
}

// ReadManifest reads the manifest in dir. It refuses a damaged one, and one that a newer program wrote.
func ReadManifest(dir string) (Manifest, error) {
	data, err := os.ReadFile(filepath.Join(dir, manifestName))
	if err != nil {
		return Manifest{}, unreadable(manifestName, err)
	}
	m := Manifest{Engine: config.Bleve}
	err = json.Unmarshal(data, &m)
	switch {
	case m.Format > manifestFormat:
		return Manifest{}, newerFormat("manifest", m.Format, manifestFormat)
	case m.IndexFormat > Format:
		return Manifest{}, newerFormat("index", m.IndexFormat, Format)
	case err != nil || checksum(bytes.Replace(data, []byte(m.Checksum), []byte(blankChecksum), 1)) != m.Checksum:
		return Manifest{}, fmt.Errorf("%w: %s does not match its checksum", ErrDamaged, manifestName)
	}
	return m, nil
}

// CheckFormat returns an ErrOutdated if the version's index has an older format.
// Its manifest and its page list can still be read.
func (m Manifest) CheckFormat() error {
	if m.IndexFormat < Format {
		return fmt.Errorf("%w (it has format %d, and this program searches format %d)", ErrOutdated, m.IndexFormat, Format)
	}
	return nil
}

func newerFormat(part string, has, reads int) error {
	return fmt.Errorf("%w, or run a new build", formatversion.TooNew("its "+part, has, reads))
}

// Write puts the manifest into dir, durably.
func (m Manifest) Write(dir string) error {
	m.Format, m.Checksum = manifestFormat, blankChecksum
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return fmt.Errorf("write the manifest: %w", err)
	}
	data = append(data, '\n')
	return atomicfile.WriteBytes(filepath.Join(dir, manifestName), bytes.Replace(data, []byte(blankChecksum), []byte(checksum(data)), 1))
}

// Bytes is the size of the version's files and of its index in a cluster.
func (m Manifest) Bytes() int64 {
	total := m.IndexBytes
	for _, f := range m.Files {
		total += f.Bytes
	}
	return total
}

// Verify checks that this program can search the version in dir, and reads every byte of it.
// Bleve would open many a damaged index and answer wrongly.
func Verify(dir string) (Manifest, error) { return VerifyBeside(dir, "") }

// VerifyBeside is Verify, but does not read the files that the version shares with one that has just been verified.
func VerifyBeside(dir, verified string) (Manifest, error) {
	m, err := ReadManifest(dir)
	if err == nil {
		err = m.CheckFormat()
	}
	for i := 0; i < len(m.Files) && err == nil; i++ {
		if verified == "" || !m.Files[i].isShared(dir, verified) {
			err = m.Files[i].verify(dir)
		}
	}
	return m, err
}

// filesAt returns the file with a path, or those in the folder with it.
func (m Manifest) filesAt(path string) []File {
	return slices.DeleteFunc(slices.Clone(m.Files), func(f File) bool { return !strings.HasPrefix(f.Path+"/", path+"/") })
}

// verifyAt checks the files that filesAt returns, of which there must be some.
func (m Manifest) verifyAt(dir, path string) error {
	files := m.filesAt(path)
	if len(files) == 0 {
		return unreadable(path, fs.ErrNotExist)
	}
	for _, f := range files {
		if err := f.verify(dir); err != nil {
			return err
		}
	}
	return nil
}

func (f File) isShared(dir, other string) bool {
	a, unknownA := os.Stat(filepath.Join(dir, f.Path))
	b, unknownB := os.Stat(filepath.Join(other, f.Path))
	return unknownA == nil && unknownB == nil && os.SameFile(a, b)
}

func (f File) verify(dir string) error {
	found, err := describeFile(dir, f.Path)
	switch {
	case err != nil:
		return unreadable(f.Path, err)
	case found.Bytes != f.Bytes:
		return fmt.Errorf("%w: %s has %d bytes and should have %d", ErrDamaged, f.Path, found.Bytes, f.Bytes)
	case found != f:
		return fmt.Errorf("%w: %s does not match its checksum", ErrDamaged, f.Path)
	}
	return nil
}

// unreadable leaves out the folder's path, since the status page shows these errors to anyone.
func unreadable(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %s is missing", ErrDamaged, name)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("read %s: %w", name, err)
}

// sealFiles flushes everything under dir to the disk and describes each file, but for those that are known already.
func sealFiles(dir string, known []File) (files []File, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			err = atomicfile.Sync(filepath.Join(dir, path))
		}
		if err != nil || entry.IsDir() {
			return err
		}
		if at := slices.IndexFunc(known, func(f File) bool { return f.Path == path }); at >= 0 {
			files = append(files, known[at])
			return nil
		}
		f, err := describeFile(dir, path)
		files = append(files, f)
		return err
	})
	return files, err
}

func describeFile(dir, path string) (File, error) {
	f, err := os.Open(filepath.Join(dir, path))
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	hash := xxhash.New()
	size, err := io.Copy(hash, f)
	return File{path, size, fmt.Sprintf("%016x", hash.Sum64())}, err
}

func checksum(data []byte) string { return fmt.Sprintf("%016x", xxhash.Sum64(data)) }
