package embed_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/index/embed"
	"freshet/index/embed/embedtest"
)

func TestLlamaCppGivesTheVectorsOfTheModelInside(t *testing.T) {
	inside := embedtest.Real(t)
	if _, err := exec.LookPath("llama-server"); err != nil {
		t.Skip("llama.cpp's llama-server is not installed")
	}
	if inside.Name != embed.FullName("english") {
		t.Skip("this test converts only the default model for llama.cpp")
	}
	spec := embed.Spec{Name: "minilm", Batch: 3, KeyFile: filepath.Join(t.TempDir(), "key")}
	must(t, os.WriteFile(spec.KeyFile, []byte(key), 0o600))
	url, stop := startLlama(t, "--model", writeGGUF(t, inside.Dir), "--api-key-file", spec.KeyFile, "--batch-size", "128", "--ubatch-size", "128")
	spec.URL = url + "/v1/embeddings"
	served, local := open(t, spec), open(t, inside)

	// The long text is more than the server takes, so only its start is embedded.
	texts := []string{"How do I delete a file?", "Otters live in rivers.", strings.Repeat("The server stops a query that runs too long. ", 500), "List all tables", "DROP INDEX"}
	got, err := served.Passages(t.Context(), texts)
	must(t, err)
	want, err := local.Passages(t.Context(), texts)
	must(t, err)
	for i, least := range []float64{0.999, 0.999, 0.8, 0.999, 0.999} {
		if cosine := dot(got[i], want[i]); cosine < least {
			t.Errorf("%.40q has a cosine of %v", texts[i], cosine)
		}
	}
	query, err := served.Query(t.Context(), texts[0])
	if must(t, err); dot(query, want[0]) < 0.999 {
		t.Errorf("the query has a cosine of %v", dot(query, want[0]))
	}

	for words, wrong := range map[string]embed.Spec{
		"model.key_file": {URL: spec.URL},
		"ends in /v1":    {URL: url + "/embeddings", KeyFile: spec.KeyFile},
		"404":            {URL: url + "/v2/embeddings", KeyFile: spec.KeyFile},
	} {
		_, err := open(t, wrong).Passages(t.Context(), texts[:1])
		wantError(t, err, words)
	}
	stop()
	_, err = served.Query(t.Context(), texts[0])
	wantError(t, err, "connection refused")
}

func startLlama(t *testing.T, args ...string) (url string, stop func()) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	port := fmt.Sprint(free.Addr().(*net.TCPAddr).Port)
	must(t, free.Close())
	var log strings.Builder
	cmd := exec.Command("llama-server", append(args, "--embeddings", "--threads", "1", "--host", "127.0.0.1", "--port", port)...)
	cmd.Stderr = &log
	must(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait(); close(ended) }()
	stop = func() { _ = cmd.Process.Kill(); <-ended }
	t.Cleanup(stop)
	for url = "http://127.0.0.1:" + port; ; {
		select {
		case err := <-ended:
			t.Fatalf("llama-server ended: %v\n%s", err, &log)
		case <-time.After(50 * time.Millisecond):
		}
		if resp, err := http.Get(url + "/health"); err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK {
			return url, stop
		}
	}
}

// gguf is the file format of llama.cpp, as far as a BERT needs it.
type gguf []byte

func (g *gguf) add(values ...any) {
	for _, value := range values {
		if text, isText := value.(string); isText {
			*g = append(binary.LittleEndian.AppendUint64(*g, uint64(len(text))), text...)
		} else {
			*g, _ = binary.Append(*g, binary.LittleEndian, value)
		}
	}
}

func (g *gguf) align() { *g = append(*g, make([]byte, -len(*g)&31)...) }

var ggufName = strings.NewReplacer("embeddings.word_embeddings", "token_embd", "embeddings.position_embeddings", "position_embd",
	"embeddings.token_type_embeddings", "token_types", "embeddings.LayerNorm", "token_embd_norm", "encoder.layer", "blk",
	"attention.self.query", "attn_q", "attention.self.key", "attn_k", "attention.self.value", "attn_v",
	"attention.output.dense", "attn_output", "attention.output.LayerNorm", "attn_output_norm",
	"intermediate.dense", "ffn_up", "output.dense", "ffn_down", "output.LayerNorm", "layer_output_norm")

// writeGGUF converts all-MiniLM-L6-v2.
func writeGGUF(t *testing.T, dir string) string {
	weights, err := os.ReadFile(filepath.Join(dir, "model.safetensors"))
	must(t, err)
	end := 8 + binary.LittleEndian.Uint64(weights)
	var tensors map[string]struct {
		Shape   []uint64
		Offsets [2]uint64 `json:"data_offsets"`
	}
	must(t, json.Unmarshal(weights[8:end], &tensors))
	var index, data gguf
	var count uint64
	for name, tensor := range tensors {
		if name != ggufName.Replace(name) {
			slices.Reverse(tensor.Shape)
			index.add(ggufName.Replace(name), uint32(len(tensor.Shape)), tensor.Shape, uint32(0), uint64(len(data)))
			data, count = append(data, weights[end:][tensor.Offsets[0]:tensor.Offsets[1]]...), count+1
			data.align()
		}
	}

	text, err := os.ReadFile(filepath.Join(dir, "tokenizer.json"))
	must(t, err)
	var tokenizer struct {
		Model struct{ Vocab map[string]int }
	}
	must(t, json.Unmarshal(text, &tokenizer))
	tokens := make([]any, len(tokenizer.Model.Vocab))
	for token, id := range tokenizer.Model.Vocab {
		if !strings.HasPrefix(token, "##") && (token[0] != '[' || token == "[") {
			token = "▁" + token
		}
		tokens[id] = strings.TrimPrefix(token, "##")
	}

	const isNumber, isFloat, isBool, isText, isList uint32 = 4, 6, 7, 8, 9
	settings := [][]any{
		{"general.architecture", isText, "bert"},
		{"bert.context_length", isNumber, uint32(512)},
		{"bert.embedding_length", isNumber, uint32(384)},
		{"bert.feed_forward_length", isNumber, uint32(1536)},
		{"bert.block_count", isNumber, uint32(6)},
		{"bert.attention.head_count", isNumber, uint32(12)},
		{"bert.attention.layer_norm_epsilon", isFloat, float32(1e-12)},
		{"bert.attention.causal", isBool, false},
		{"bert.pooling_type", isNumber, uint32(1)},
		{"tokenizer.ggml.model", isText, "bert"},
		{"tokenizer.ggml.token_type_count", isNumber, uint32(2)},
		append([]any{"tokenizer.ggml.tokens", isList, isText, uint64(len(tokens))}, tokens...),
	}
	file := gguf("GGUF")
	file.add(uint32(3), count, uint64(len(settings)))
	file.add(slices.Concat(settings...)...)
	file = append(file, index...)
	file.align()
	path := filepath.Join(t.TempDir(), "model.gguf")
	must(t, os.WriteFile(path, append(file, data...), 0o600))
	return path
}
