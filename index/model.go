package index

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"freshet/index/embed"
	"freshet/index/meaning"
	"freshet/index/opensearch"
	"freshet/internal/config"
	"freshet/internal/datadir"
)

const (
	// maxEmbedding is how long a search waits for its query's vector before it goes on by words.
	maxEmbedding = 2 * time.Second
	// modelRest is how long a model is left alone after it has failed, so that not every search waits for it.
	modelRest = 10 * time.Second
	// modelTrusted is how long a model that has answered is taken to work.
	modelTrusted = 5 * time.Minute
)

// Model says how to reach a model and its vectors from this machine.
type Model struct {
	embed.Spec
	// Vectors is the path of their file.
	Vectors string
}

// ModelIn returns a model as a data folder has it, or nil for none.
func ModelIn(dataDir string, cfg config.Config, spec *embed.Spec) *Model {
	if spec == nil {
		return nil
	}
	return &Model{spec.At(dataDir, cfg), filepath.Join(dataDir, datadir.Vectors, spec.ID)}
}

// versionMeaning is a version's passages, and the model that it names. Nil stands for no model.
type versionMeaning struct {
	*meaning.Index
	spec embed.Spec
	knn  knn

	mu       sync.Mutex
	embedder embed.Embedder
	nonsense meaning.Nonsense // nil until it is needed
	// failure is what came of the latest use of the model, at the time used.
	failure error
	used    time.Time
}

// UseModel turns search by meaning on for a version in dir that was built WithPassages, unless model is nil.
// It must come before any change or search. The model is opened when it is first needed. While it fails, searches go by words.
func (v *Version) UseModel(dir string, model *Model) error {
	if model == nil {
		return nil
	}
	pages, err := meaning.ReadPages(dir)
	if err != nil {
		return err
	}
	v.meaning = &versionMeaning{Index: meaning.NewIndex(pages, model.Vectors), spec: model.Spec}
	if onCluster, ok := v.engine.(*opensearch.Index); ok {
		v.meaning.knn.remote = onCluster.Vectors(model.ID)
	}
	return nil
}

// CheckModel returns why searches cannot use the version's model, if it has one.
func (v *Version) CheckModel(ctx context.Context) error {
	return v.whileOpen(func() error { return v.meaning.check(ctx) })
}

func (m *versionMeaning) check(ctx context.Context) error {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	trusted := m.failure == nil && time.Since(m.used) < modelTrusted
	m.mu.Unlock()
	_, err := m.Refresh()
	if err == nil && !trusted {
		if _, err = m.embed(ctx, "a short text"); err == nil {
			m.learntNonsense(ctx) // or the first visitor would wait for it
		}
	}
	return err
}

// vectorOf returns that of a query, or nil if there is none to compare it with or the model fails.
func (m *versionMeaning) vectorOf(ctx context.Context, text string) []float32 {
	if text == "" {
		return nil
	}
	if found, _ := m.Refresh(); !found { // check reports a failure
		return nil
	}
	vector, _ := m.embed(ctx, text)
	return vector
}

func (m *versionMeaning) embed(ctx context.Context, text string) ([]float32, error) {
	embedder, err := m.open()
	if err != nil {
		return nil, err
	}
	brief, cancel := context.WithTimeout(ctx, maxEmbedding)
	defer cancel()
	vector, err := embedder.Query(brief, text)
	if err == nil {
		err = m.Check(vector)
	}
	if ctx.Err() == nil { // a visitor who has left is no fault of the model
		m.mu.Lock()
		m.failure, m.used = err, time.Now()
		m.mu.Unlock()
	}
	if err != nil {
		return nil, err
	}
	return vector, nil
}

// knows reports whether the model's vocabulary has every word of a text.
func (m *versionMeaning) knows(text string) bool {
	embedder, err := m.open()
	return err == nil && embed.KnowsWords(embedder, text)
}

// nonsenseLevel returns how much a query that has its vector resembles random words. It is 1 if the model does not say.
func (m *versionMeaning) nonsenseLevel(ctx context.Context, text string, vector []float32) float32 {
	if m.knows(text) {
		return 0
	}
	if nonsense := m.learntNonsense(ctx); nonsense != nil {
		return m.Similarity(vector, nonsense)
	}
	return 1
}

// learntNonsense asks the open model about random words, unless it has answered before. It returns nil if the model fails.
func (m *versionMeaning) learntNonsense(ctx context.Context) meaning.Nonsense {
	m.mu.Lock()
	embedder, nonsense := m.embedder, m.nonsense
	m.mu.Unlock()
	if nonsense != nil {
		return nonsense
	}
	brief, cancel := context.WithTimeout(ctx, maxEmbedding)
	defer cancel()
	nonsense, err := meaning.LearnNonsense(brief, embedder)
	if err != nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.nonsense = nonsense
	return nonsense
}

func (m *versionMeaning) open() (embed.Embedder, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.failure != nil && time.Since(m.used) < modelRest {
		return nil, m.failure
	}
	if m.embedder == nil || m.failure != nil { // its files may have been replaced by sound ones
		embedder, err := embed.Open(m.spec)
		if err != nil {
			m.failure, m.used = err, time.Now()
			return nil, err
		}
		if m.embedder != nil {
			_ = m.embedder.Close()
		}
		m.embedder, m.failure, m.used = embedder, nil, time.Time{}
	}
	return m.embedder, nil
}

func (m *versionMeaning) close() (err error) {
	if m == nil {
		return nil
	}
	if m.embedder != nil {
		err = m.embedder.Close()
	}
	return errors.Join(err, m.Close())
}
