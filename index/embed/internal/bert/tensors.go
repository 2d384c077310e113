package bert

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"
)

// tensors reads a safetensors file: the size of a header, the header in JSON, and the numbers that it points into.
type tensors struct {
	header map[string]tensor
	data   []byte
	err    error // the first
}

type tensor struct {
	Dtype   string
	Shape   []int
	Offsets [2]int `json:"data_offsets"`
}

// plainName undoes the ways in which checkpoints differ in naming the same tensor.
var plainName = strings.NewReplacer("roberta.", "", "bert.", "", ".gamma", ".weight", ".beta", ".bias")

func readTensors(file []byte) (*tensors, error) {
	if len(file) < 8 || binary.LittleEndian.Uint64(file) > uint64(len(file)-8) {
		return nil, errors.New("it is cut short, or is not a safetensors file")
	}
	end := 8 + binary.LittleEndian.Uint64(file)
	var header map[string]tensor
	if err := json.Unmarshal(file[8:end], &header); err != nil {
		return nil, fmt.Errorf("its header is damaged: %w", err)
	}
	t := &tensors{header: map[string]tensor{}, data: file[end:]}
	for name, entry := range header {
		t.header[plainName.Replace(name)] = entry
	}
	return t, nil
}

// floats returns a tensor, or nil after setting t.err. One of 32-bit floats is not copied.
func (t *tensors) floats(name string, shape ...int) []float32 {
	entry, found := t.header[name]
	size, count := map[string]int{"F32": 4, "F16": 2, "BF16": 2}[entry.Dtype], 1
	for _, n := range shape {
		count *= n
	}
	start, end := entry.Offsets[0], entry.Offsets[1]
	switch {
	case t.err != nil:
	case !found:
		t.err = fmt.Errorf("it lacks the tensor %s", name)
	case size == 0:
		t.err = fmt.Errorf("%s has numbers of the type %q; only F32, F16 and BF16 are supported", name, entry.Dtype)
	case !slices.Equal(entry.Shape, shape):
		t.err = fmt.Errorf("%s has the shape %v, but %s implies %v", name, entry.Shape, configFile, shape)
	case start < 0 || end < start || end > len(t.data) || end-start != count*size:
		t.err = fmt.Errorf("it is cut short or damaged at %s", name)
	case size == 4:
		return unsafe.Slice((*float32)(unsafe.Pointer(&t.data[start])), count)
	default:
		return widen(t.data[start:end], entry.Dtype)
	}
	return nil
}

func widen(data []byte, dtype string) []float32 {
	floats := make([]float32, len(data)/2)
	for i := range floats {
		bits := uint32(binary.LittleEndian.Uint16(data[2*i:]))
		if dtype == "BF16" {
			floats[i] = math.Float32frombits(bits << 16)
		} else {
			floats[i] = math.Float32frombits(bits&0x8000<<16|bits&0x7fff<<13) * 0x1p112 // the factor moves the exponent's bias
		}
	}
	return floats
}
