package embedding

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"math"
	"slices"

	"freshet/index/embed"
	"freshet/internal/cluster/blobs"
)

// job asks a worker for the vectors of some passages. The result is their numbers end to end, as little-endian float32.
type job struct {
	Model embed.Spec
	// Files are the model's, by their paths in its folder.
	Files map[string]blobs.File
	Texts []string
}

func (j job) encode() []byte {
	var data bytes.Buffer
	_ = gob.NewEncoder(&data).Encode(j) // it holds nothing that gob refuses
	return data.Bytes()
}

func decodeJob(data []byte) (j job, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&j)
	return j, err
}

func encodeVectors(vectors [][]float32) ([]byte, error) {
	return binary.Append(nil, binary.LittleEndian, slices.Concat(vectors...))
}

var errNoVectors = errors.New("a worker's result is no list of vectors of unit length")

// decodeVectors reads n vectors.
func decodeVectors(data []byte, n int) ([][]float32, error) {
	if len(data) == 0 || len(data)%(4*n) != 0 {
		return nil, errNoVectors
	}
	numbers := make([]float32, len(data)/4)
	if _, err := binary.Decode(data, binary.LittleEndian, numbers); err != nil {
		return nil, err
	}
	vectors := slices.Collect(slices.Chunk(numbers, len(numbers)/n))
	for _, vector := range vectors {
		var squares float64
		for _, x := range vector {
			squares += float64(x) * float64(x)
		}
		if math.IsNaN(squares) || math.Abs(squares-1) > 0.01 {
			return nil, errNoVectors
		}
	}
	return vectors, nil
}
