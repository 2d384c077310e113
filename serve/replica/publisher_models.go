package replica

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"freshet/index"
	"freshet/internal/cluster/blobs"
	"freshet/internal/config"
	"freshet/serve"
)

// A file of vectors grows at its end. It is cut at multiples of the first of these sizes, and what is left at one multiple of each
// of the others. So a new vector changes only a small piece, and the pieces stay few.
var pieceSizes = []int64{4 << 20, 256 << 10, 16 << 10, 1}

// shelf remembers the checksums of the models' files.
type shelf map[string]*shelved

type shelved struct {
	stamp string
	files map[string]blobs.File
	// vectors is the file as it was when it was cut into pieces.
	vectors fs.FileInfo
	pieces  []upload
}

// describe returns the models of some versions, and their files.
func (s *shelf) describe(dir string, cfg config.Config, versions []index.Manifest) (models []model, uploads []upload, err error) {
	before := *s
	*s = shelf{}
	for _, v := range versions {
		if v.Model == nil || (*s)[v.Model.ID] != nil {
			continue
		}
		here, known := index.ModelIn(dir, cfg, v.Model), before[v.Model.ID]
		if known == nil {
			known = &shelved{}
		}
		if err := errors.Join(known.readFolder(here.Dir), known.cut(here.Vectors)); err != nil {
			return nil, nil, err
		}
		m := model{Spec: *v.Model, Files: known.files}
		for _, piece := range known.pieces {
			m.Vectors = append(m.Vectors, piece.File)
		}
		(*s)[v.Model.ID], models, uploads = known, append(models, m), slices.Concat(uploads, uploadsIn(here.Dir, known.files), known.pieces)
	}
	return models, uploads, nil
}

// readFolder takes a missing model for an empty one. Replicas then search by words, as the daemon does.
func (s *shelved) readFolder(dir string) (err error) {
	if dir == "" {
		return nil
	}
	if stamp := serve.Stamp(dir); stamp == "" {
		s.stamp, s.files = "", nil
	} else if stamp != s.stamp {
		s.stamp = stamp
		s.files, err = blobs.DescribeFolder(dir)
	}
	return err
}

func (s *shelved) cut(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		s.vectors, s.pieces = nil, nil
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || isUnchanged(s.vectors, info) {
		return err
	}
	// Whole pieces are not read again while the file only grows. Should a new file have the old one's number, its rows have moved,
	// and so the last of those pieces differs.
	whole := slices.DeleteFunc(slices.Clone(s.pieces), func(p upload) bool { return p.Bytes < pieceSizes[0] })
	if len(whole) > 0 && (!os.SameFile(s.vectors, info) || !holdsAt(file, whole[len(whole)-1].File, whole[len(whole)-1].offset)) {
		whole = nil
	}
	s.vectors, s.pieces = info, whole
	for offset := int64(len(whole)) * pieceSizes[0]; offset < info.Size(); {
		left := info.Size() - offset
		unit := pieceSizes[slices.IndexFunc(pieceSizes, func(size int64) bool { return size <= left })]
		piece, err := blobs.Describe(io.NewSectionReader(file, offset, min(left/unit*unit, pieceSizes[0])))
		if err != nil || piece.Bytes == 0 {
			return errors.Join(err, io.ErrUnexpectedEOF)
		}
		s.pieces, offset = append(s.pieces, upload{piece, path, offset}), offset+piece.Bytes
	}
	return nil
}

func isUnchanged(before, now fs.FileInfo) bool {
	return before != nil && os.SameFile(before, now) && before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}

func holdsAt(file io.ReaderAt, piece blobs.File, offset int64) bool {
	found, err := blobs.Describe(io.NewSectionReader(file, offset, piece.Bytes))
	return err == nil && found == piece
}
