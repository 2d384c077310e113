package meaning

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math"
	"os"

	"github.com/blevesearch/mmap-go"

	"freshet/internal/formatversion"
)

// A file of vectors is a header and then rows of one size. A row is a CRC-32C of the rest of it, a scale, a Key, and a signed byte
// for each dimension. One process appends rows, and any number read them. A row that is damaged or half written counts as absent.
const (
	vectorsFormat = 1
	magic         = "freshet vectors\n"
	headerBytes   = 64
	rowHead       = 16
	// rowAlign suits the vector instructions.
	rowAlign      = 32
	maxDimensions = 16384
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// errUnreadable marks a file that must be started anew. Nothing is lost by that but time.
var errUnreadable = errors.New("its header is damaged")

// header follows the magic and the format, in four bytes each, and is followed by its CRC-32C.
type header struct {
	dimensions int
	// background is the usual cosine between a query and a passage that have nothing in common.
	background float32
}

func (h header) rowBytes() int { return (rowHead + h.dimensions + rowAlign - 1) / rowAlign * rowAlign }

// similarity measures a cosine from the background.
func (h header) similarity(cosine float32) float32 {
	return min(1, max(0, cosine-h.background)/(1-h.background))
}

func (h header) bytes() []byte {
	b := []byte(magic)
	for _, n := range []uint32{vectorsFormat, uint32(h.dimensions), math.Float32bits(h.background)} {
		b = little.AppendUint32(b, n)
	}
	b = little.AppendUint32(b, crc32.Checksum(b, castagnoli))
	return append(b, make([]byte, headerBytes-len(b))...)
}

func readHeader(file []byte) (header, error) {
	fields, ok := bytes.CutPrefix(file, []byte(magic))
	if !ok || len(file) < headerBytes {
		return header{}, errUnreadable
	}
	h := header{int(little.Uint32(fields[4:])), math.Float32frombits(little.Uint32(fields[8:]))}
	if format := int(little.Uint32(fields)); format > vectorsFormat {
		return header{}, fmt.Errorf("%w: %w", errUnreadable, formatversion.TooNew("it", format, vectorsFormat))
	} else if !bytes.Equal(h.bytes(), file[:headerBytes]) {
		return header{}, errUnreadable
	}
	return h, nil
}

// quantise writes a unit vector into a row, and returns the scale that turns its bytes back into numbers.
func (h header) quantise(row []byte, vector []float32) (scale float32, err error) {
	if len(vector) != h.dimensions {
		return 0, fmt.Errorf("the model now gives vectors of %d dimensions, and the stored ones have %d; give the new model a name of its own", len(vector), h.dimensions)
	}
	for _, x := range vector {
		scale = max(scale, x/math.MaxInt8, -x/math.MaxInt8)
	}
	for i := 0; i < len(vector) && scale > 0; i++ {
		row[rowHead+i] = byte(int8(math.Round(float64(vector[i] / scale))))
	}
	return scale, nil
}

func (h header) appendRow(rows []byte, key Key, vector []float32) ([]byte, error) {
	row := make([]byte, h.rowBytes())
	scale, err := h.quantise(row, vector)
	little.PutUint32(row[4:], math.Float32bits(scale))
	little.PutUint64(row[8:], uint64(key))
	little.PutUint32(row, crc32.Checksum(row[4:], castagnoli))
	return append(rows, row...), err
}

// vectors is a file of vectors as far as it has been read.
type vectors struct {
	header
	path   string
	info   fs.FileInfo // nil while there is no file
	mapped mmap.MMap
	// scales and sums have an entry for each row. A sum is that of an Extent that ends there.
	scales []float32
	sums   []uint32
	rows   map[Key]int32
}

// stale reports whether the file has grown, been replaced or gone.
func (v *vectors) stale() bool {
	info, err := os.Stat(v.path)
	if err != nil || v.info == nil {
		return (err == nil) != (v.info != nil)
	}
	return !os.SameFile(info, v.info) || info.Size() != v.info.Size()
}

// catchUp reads the new rows. It reports whether the earlier ones have kept their numbers.
func (v *vectors) catchUp() (kept bool, err error) {
	f, err := os.Open(v.path)
	if err != nil {
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return false, errors.Join(err, v.close())
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return true, err
	}
	kept = v.info != nil && os.SameFile(info, v.info) && info.Size() >= v.info.Size()
	before := *v
	if err := v.close(); err != nil {
		return false, err
	}
	if v.info = info; info.Size() < headerBytes {
		return false, errUnreadable
	}
	if v.mapped, err = mmap.MapRegion(f, int(info.Size()), mmap.RDONLY, 0, 0); err != nil {
		return false, errors.Join(err, v.close())
	}
	if v.header, err = readHeader(v.mapped); err != nil {
		return false, err
	}
	if v.rows = map[Key]int32{}; kept && before.rows != nil {
		v.rows, v.scales, v.sums = before.rows, before.scales, before.sums
	}
	for n := len(v.scales); headerBytes+(n+1)*v.rowBytes() <= len(v.mapped); n++ {
		row := v.row(int32(n))
		if little.Uint32(row) == crc32.Checksum(row[4:], castagnoli) {
			v.rows[Key(little.Uint64(row[8:]))] = int32(n)
		}
		var sum uint32
		if n > 0 {
			sum = v.sums[n-1]
		}
		v.sums = append(v.sums, crc32.Update(sum, castagnoli, row[:rowHead]))
		v.scales = append(v.scales, math.Float32frombits(little.Uint32(row[4:])))
	}
	return kept, nil
}

func (v *vectors) row(n int32) []byte {
	return v.mapped[headerBytes+int(n)*v.rowBytes():][:v.rowBytes()]
}

// close leaves it as if there were no file.
func (v *vectors) close() (err error) {
	if v.mapped != nil {
		err = v.mapped.Unmap()
	}
	*v = vectors{path: v.path}
	return err
}
