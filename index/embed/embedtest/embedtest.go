// Package embedtest makes tiny models for tests, so that they need no download.
package embedtest

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"freshet/index/embed"
	"freshet/internal/config"
)

// Dimensions is the size of a tiny model's vectors.
const Dimensions = 128

// Folder writes a real BERT of one layer with random weights, and returns its folder.
//
// Each of meanings lists words that are to mean the same, in lower case, such as "delete remove erase".
// The vector of a text is close to the sum of the meanings in it, and two meanings have a cosine near zero.
// Other words count only in a text that has none of those, and such texts resemble each other.
// Other meanings give another model.
func Folder(t testing.TB, meanings ...string) string {
	t.Helper()
	const size, inner, positions = Dimensions, 128, 128
	source := rand.New(rand.NewPCG(1, 2))
	random := func(count int, spread float64) []float32 {
		values := make([]float32, count)
		for i := range values {
			values[i] = float32(source.NormFloat64() * spread)
		}
		return values
	}

	// Normalisation would make all tokens weigh the same, but for its large epsilon.
	vocabulary := map[string]int{"[UNK]": 0, "[CLS]": 1, "[SEP]": 2}
	words := random(3*size, 1e-3)
	for _, meaning := range meanings {
		vector := random(size, 1)
		for word := range strings.FieldsSeq(meaning) {
			vocabulary[word], words = len(words)/size, append(words, vector...)
		}
	}

	tensors := map[string]tensor{
		"embeddings.word_embeddings.weight":       {[]int{len(words) / size, size}, words},
		"embeddings.position_embeddings.weight":   {[]int{positions, size}, random(positions*size, 1e-4)},
		"embeddings.token_type_embeddings.weight": {[]int{2, size}, random(2*size, 1e-4)},
	}
	const layer = "encoder.layer.0."
	for _, name := range []string{"embeddings", layer + "attention.output", layer + "output"} {
		tensors[name+".LayerNorm.weight"] = tensor{[]int{size}, slices.Repeat([]float32{1}, size)}
		tensors[name+".LayerNorm.bias"] = tensor{[]int{size}, random(size, 1e-4)}
	}
	for _, name := range []string{"attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense", "intermediate.dense", "output.dense"} {
		tensors[layer+name+".weight"] = tensor{[]int{size, inner}, random(size*inner, 0.02)}
		tensors[layer+name+".bias"] = tensor{[]int{size}, random(size, 1e-4)}
	}

	dir := filepath.Join(t.TempDir(), "tiny")
	must(t, os.Mkdir(dir, 0o700))
	known, err := json.Marshal(vocabulary)
	must(t, err)
	for name, data := range map[string][]byte{
		"model.safetensors": safetensors(t, tensors),
		"config.json": fmt.Appendf(nil, `{"model_type": "bert", "hidden_size": %d, "intermediate_size": %d, "num_attention_heads": 4,
			"num_hidden_layers": 1, "max_position_embeddings": %d, "vocab_size": %d, "layer_norm_eps": 1}`, size, inner, positions, len(words)/size),
		"tokenizer.json": fmt.Appendf(nil, `{"normalizer": {"type": "BertNormalizer", "clean_text": true, "lowercase": true, "strip_accents": false},
			"pre_tokenizer": {"type": "BertPreTokenizer"}, "post_processor": {"cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
			"model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100, "vocab": %s}}`, known),
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return dir
}

// Spec is Folder, ready for embed.Open.
func Spec(t testing.TB, meanings ...string) embed.Spec {
	t.Helper()
	spec, err := embed.Describe(Folder(t, meanings...), "tiny")
	must(t, err)
	return spec
}

// Choose installs a Folder in a data folder and chooses it, as `freshet model use` does.
func Choose(t testing.TB, dataDir string, meanings ...string) embed.Spec {
	t.Helper()
	spec, err := embed.Copy(t.Context(), dataDir, Folder(t, meanings...), nil)
	must(t, err)
	must(t, embed.Choose(dataDir, spec))
	return spec
}

// Real returns the model that `freshet model get` has put in the data folder that FRESHET_MODEL names. It skips the test without one.
func Real(t testing.TB) embed.Spec {
	t.Helper()
	dir := os.Getenv("FRESHET_MODEL")
	if dir == "" {
		t.Skip("FRESHET_MODEL names no data folder with a model; `freshet model get --data DIR` makes one")
	}
	spec, on, err := embed.Chosen(dir, config.Default())
	if !on {
		t.Fatalf("%s has no model: %v", dir, err)
	}
	return spec
}

type tensor struct {
	shape  []int
	values []float32
}

func safetensors(t testing.TB, tensors map[string]tensor) []byte {
	var data []byte
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		shape, err := json.Marshal(tensors[name].shape)
		must(t, err)
		start := len(data)
		data, err = binary.Append(data, binary.LittleEndian, tensors[name].values)
		must(t, err)
		entries = append(entries, fmt.Sprintf(`%q: {"dtype": "F32", "shape": %s, "data_offsets": [%d, %d]}`, name, shape, start, len(data)))
	}
	header := "{" + strings.Join(entries, ", ") + "}"
	header += strings.Repeat(" ", -len(header)&7)
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), data)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
