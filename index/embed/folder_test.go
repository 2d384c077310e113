package embed_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"freshet/index/embed"
	"freshet/index/embed/embedtest"
	"freshet/internal/config"
)

// edit replaces text in a file of a model, or writes the file if old is empty.
func edit(t *testing.T, dir, name, old, replacement string) {
	t.Helper()
	path, data := filepath.Join(dir, name), []byte(replacement)
	if old != "" {
		before, err := os.ReadFile(path)
		must(t, err)
		data = bytes.Replace(before, []byte(old), data, 1)
	}
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, data, 0o600))
}

func TestAModelThatCannotRunIsRefusedWithTheCause(t *testing.T) {
	for _, c := range []struct{ file, old, replacement, want string }{
		{"config.json", "", "<html>", "config.json: invalid character"},
		{"config.json", `"num_attention_heads": 4`, `"num_attention_heads": 0`, "missing or impossible"},
		{"config.json", `"num_hidden_layers": 1`, `"num_hidden_layers": 2`, "lacks the tensor encoder.layer.1"},
		{"config.json", `"hidden_size": 128`, `"hidden_size": 256`, "has the shape"},
		{"config.json", `{`, `{"hidden_act": "relu",`, `"relu" activations`},
		{"modules.json", "", `[{"type": "sentence_transformers.models.Dense"}]`, `module "Dense"`},
		{"1_Pooling/config.json", "", `{"pooling_mode_max_tokens": true}`, "pooling by max_tokens"},
		{"tokenizer.json", "WordPiece", "BPE", `of the kind "BPE"`},
		{"tokenizer.json", `"[SEP]":2`, `"[SEP]":2000`, "do not belong together"},
		{"tokenizer.json", "BertNormalizer", "Nmt", `normalizer "Nmt"`},
		{"model.safetensors", "", "", "is empty"},
		{"model.safetensors", "", "version https://git-lfs.github.com/spec/v1", "not a safetensors file"},
		{"model.safetensors", `"F32"`, `"I32"`, `of the type "I32"`},
		{"model.safetensors", `[0, 512]`, `[0,9512]`, "cut short or damaged"},
	} {
		from, data := embedtest.Folder(t, meanings...), t.TempDir()
		edit(t, from, c.file, c.old, c.replacement)
		_, err := embed.Copy(t.Context(), data, from, nil)
		wantError(t, err, c.want)
		if left, _ := os.ReadDir(filepath.Join(data, "models")); len(left) > 0 {
			t.Errorf("%s: %v was left", c.want, left)
		}
	}
}

func TestTheModelsFilesSetPoolingPrefixesAndLength(t *testing.T) {
	plain := open(t, embedtest.Spec(t, meanings...))
	for _, c := range []struct {
		file, settings, query, passage string
		like                           bool
	}{
		{"config_sentence_transformers.json", `{"prompts": {"query": "file ", "document": "delete "}}`, "file otter remove", "delete otter remove", true},
		{"sentence_bert_config.json", `{"max_seq_length": 3}`, "otter", "otter", true},
		{"1_Pooling/config.json", `{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}`, "otter remove", "otter remove", false},
	} {
		dir := embedtest.Folder(t, meanings...)
		edit(t, dir, c.file, "", c.settings)
		spec, err := embed.Describe(dir, "tiny")
		must(t, err)
		model := open(t, spec)
		query, err := model.Query(t.Context(), "otter remove")
		must(t, err)
		passages, err := model.Passages(t.Context(), []string{"otter remove"})
		must(t, err)
		want, err := plain.Passages(t.Context(), []string{c.query, c.passage})
		must(t, err)
		if q, p := dot(query, want[0]), dot(passages[0], want[1]); (q > 0.999) != c.like || (p > 0.999) != c.like {
			t.Errorf("with %s the cosines are %v and %v", c.settings, q, p)
		}
	}
}

func TestTheChoiceOutlastsAMoveAndAFormerModelStays(t *testing.T) {
	data, moved, cfg := t.TempDir(), filepath.Join(t.TempDir(), "moved"), config.Default()
	wantChosen := func(id string) {
		t.Helper()
		if spec, on, err := embed.Chosen(data, cfg); spec.ID != id || on != (id != "") || err != nil {
			t.Fatalf("chosen: %+v, %v, %v; want %q", spec, on, err, id)
		}
	}
	wantChosen("")
	former, next := embedtest.Choose(t, data, "otter"), embedtest.Choose(t, data, "beaver")
	must(t, os.Rename(data, moved))
	data = moved
	wantChosen(next.ID)
	open(t, former.At(data, cfg))

	_, err := embed.Delete(data, cfg, filepath.Base(next.Dir))
	wantError(t, err, "is in use")
	_, err = embed.Delete(data, cfg, "tiny")
	must(t, err)
	_, err = embed.Open(former.At(data, cfg))
	wantError(t, err, "is missing")

	edit(t, next.At(data, cfg).Dir, "tokenizer.json", "beaver", "badger")
	open(t, embedtest.Choose(t, data, "beaver")) // which mends it

	must(t, embed.ChooseNone(data))
	wantChosen("")
	edit(t, data, "model.json", "", `{"checksum": "../.."}`)
	_, _, err = embed.Chosen(data, cfg)
	wantError(t, err, "names no model")
}
