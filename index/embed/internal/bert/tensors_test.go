package bert

import (
	"encoding/binary"
	"slices"
	"testing"
)

func TestHalfFloatsAndOlderNamesAreRead(t *testing.T) {
	const header = `{"__metadata__": {"format": "pt"},
		"bert.norm.gamma": {"dtype": "F16", "shape": [3], "data_offsets": [0, 6]},
		"roberta.norm.beta": {"dtype": "BF16", "shape": [1], "data_offsets": [6, 8]}}`
	file := slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), []byte{0x00, 0x3c, 0x00, 0xc1, 0x01, 0x00, 0x20, 0xc0})
	tensors, err := readTensors(file)
	if err != nil {
		t.Fatal(err)
	}
	if got := append(tensors.floats("norm.weight", 3), tensors.floats("norm.bias", 1)...); !slices.Equal(got, []float32{1, -2.5, 0x1p-24, -2.5}) {
		t.Errorf("read %v: %v", got, tensors.err)
	}
}
