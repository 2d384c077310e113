// Package bert runs a BERT encoder from a folder that sentence-transformers saved.
// The weights are mapped into memory, so processes that open the same model share them.
package bert

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/blevesearch/mmap-go"
	"golang.org/x/sync/errgroup"

	"freshet/index/embed/internal/kernel"
	"freshet/index/embed/internal/tokenizer"
)

// batchTokens is how many tokens one core takes through the layers together. With more, the activations leave its cache.
const batchTokens = 512

// Model is safe for concurrent use.
type Model struct {
	Settings
	tokenizer *tokenizer.Tokenizer

	words, positions, segments []float32
	norm                       norm
	layers                     []layer
	// forPassages returns the layers rounded to bytes, if that pays. Only a process that embeds passages spends memory on them.
	forPassages func() []layer
	workspaces  sync.Pool

	open sync.RWMutex // held for reading while file is in use
	file mmap.MMap
}

type layer struct {
	query, key, value, mix, expand, shrink linear
	afterAttention, afterFeedForward       norm
}

type linear struct {
	weights kernel.Matrix
	bias    []float32
	rounded *kernel.ByteWeights // used in place of weights, if set
	sample  *kernel.Sample      // is given each input, if set
}

type norm struct{ gain, bias []float32 }

// Load opens the model in dir.
func Load(dir string) (*Model, error) {
	settings, err := ReadSettings(dir)
	if err != nil {
		return nil, err
	}
	m := &Model{Settings: settings}
	m.forPassages = sync.OnceValue(m.round)
	data, err := os.ReadFile(filepath.Join(dir, tokenizerFile))
	if err != nil {
		return nil, err
	}
	if m.tokenizer, err = tokenizer.Parse(data); err != nil {
		return nil, fmt.Errorf("%s: %w", tokenizerFile, err)
	}
	if m.tokenizer.Size > m.Vocabulary {
		return nil, fmt.Errorf("%s has %d tokens and the model only %d, so they do not belong together", tokenizerFile, m.tokenizer.Size, m.Vocabulary)
	}
	file, err := os.Open(filepath.Join(dir, weightsFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if m.file, err = mmap.Map(file, mmap.RDONLY, 0); err != nil {
		return nil, fmt.Errorf("%s is empty or cannot be mapped into memory: %w", weightsFile, err)
	}
	if err := m.findWeights(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", weightsFile, err), m.Close())
	}
	return m, nil
}

func (m *Model) findWeights() error {
	t, err := readTensors(m.file)
	if err != nil {
		return err
	}
	size := m.Dimensions
	linearAt := func(name string, out, in int) linear {
		return linear{weights: kernel.Matrix{Data: t.floats(name+".weight", out, in), Rows: out, Cols: in, Stride: in}, bias: t.floats(name+".bias", out)}
	}
	normAt := func(name string) norm {
		return norm{t.floats(name+".LayerNorm.weight", size), t.floats(name+".LayerNorm.bias", size)}
	}
	m.words = t.floats("embeddings.word_embeddings.weight", m.Vocabulary, size)
	m.positions = t.floats("embeddings.position_embeddings.weight", m.Positions, size)
	m.segments = t.floats("embeddings.token_type_embeddings.weight", m.Segments, size)
	m.norm = normAt("embeddings")
	for i := 0; i < m.Layers && t.err == nil; i++ {
		name := fmt.Sprintf("encoder.layer.%d.", i)
		m.layers = append(m.layers, layer{
			query:            linearAt(name+"attention.self.query", size, size),
			key:              linearAt(name+"attention.self.key", size, size),
			value:            linearAt(name+"attention.self.value", size, size),
			mix:              linearAt(name+"attention.output.dense", size, size),
			afterAttention:   normAt(name + "attention.output"),
			expand:           linearAt(name+"intermediate.dense", m.Inner, size),
			shrink:           linearAt(name+"output.dense", size, m.Inner),
			afterFeedForward: normAt(name + "output"),
		})
	}
	return t.err
}

// Knows reports whether a word is in the model's vocabulary.
func (m *Model) Knows(word string) bool { return m.tokenizer.Knows(word) }

// Close waits for the batches under way, and unmaps the weights.
func (m *Model) Close() error {
	m.open.Lock()
	defer m.open.Unlock()
	if m.file == nil {
		return nil
	}
	return m.file.Unmap()
}

// Tokens returns the tokens of as much of text as the model reads.
func (m *Model) Tokens(text string) []int32 {
	if text = strings.TrimSpace(text); m.lowerCase {
		text = strings.ToLower(text)
	}
	return m.tokenizer.Encode(text, m.MaxTokens)
}

// Exact returns the vector of one text from the weights as they are. It is not of unit length.
func (m *Model) Exact(text string) ([]float32, error) {
	vectors := make([][]float32, 1)
	err := m.withWeights(func() { m.encode(vectors, [][]int32{m.Tokens(text)}, m.layers) })
	return vectors[0], err
}

// Many returns the vectors of texts by the fastest means, on all cores. A text's vector does not depend on the other texts.
func (m *Model) Many(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	workers, stopped := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	var batch [][]int32
	for i, size := 0, 0; i < len(texts) && stopped.Err() == nil; i++ {
		tokens := m.Tokens(texts[i])
		batch, size = append(batch, tokens), size+len(tokens)
		// A batch is padded to whole strips, so it goes on a little for an end that wastes less.
		if padding := -size & (kernel.Strip - 1); i == len(texts)-1 || size >= 2*batchTokens || (size >= batchTokens && padding < kernel.Lanes) {
			into, full := vectors[i+1-len(batch):], slices.Clone(batch)
			workers.Go(func() error { return m.withWeights(func() { m.encode(into, full, m.forPassages()) }) })
			batch, size = batch[:0], 0
		}
	}
	if err := errors.Join(workers.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	return vectors, nil
}

// withWeights runs use while the weights are mapped. A file that shrinks, or a disk that fails, is then an error and not a crash.
func (m *Model) withWeights(use func()) (err error) {
	m.open.RLock()
	defer m.open.RUnlock()
	if m.file == nil {
		return errors.New("the model is closed")
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if _, isFault := cause.(interface{ Addr() uintptr }); isFault {
			err = fmt.Errorf("%s can no longer be read", weightsFile)
		} else if cause != nil {
			panic(cause)
		}
	}()
	use()
	return nil
}
