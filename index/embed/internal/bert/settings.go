package bert

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The files of a model's folder, as sentence-transformers saves it.
const (
	configFile    = "config.json"
	tokenizerFile = "tokenizer.json"
	weightsFile   = "model.safetensors"
	modulesFile   = "modules.json"
	poolingFile   = "1_Pooling/config.json"
	lengthFile    = "sentence_bert_config.json"
	promptsFile   = "config_sentence_transformers.json"
)

// Files lists every file that is read, with the largest last.
var Files = []string{configFile, modulesFile, poolingFile, lengthFile, promptsFile, tokenizerFile, weightsFile}

// Required reports whether a model must have one of Files.
func Required(file string) bool {
	return file == configFile || file == tokenizerFile || file == weightsFile
}

// Settings is what a model's small files say.
type Settings struct {
	// MaxTokens is how much of a text is read.
	MaxTokens int
	// QueryPrefix and PassagePrefix are what the model was trained to see before a text.
	QueryPrefix, PassagePrefix string

	shape
	firstPosition int
	firstToken    bool // the vector is the first token's, not the mean of all
	lowerCase     bool
}

type shape struct {
	Type       string  `json:"model_type"`
	Activation string  `json:"hidden_act"`
	Placing    string  `json:"position_embedding_type"`
	Dimensions int     `json:"hidden_size"`
	Inner      int     `json:"intermediate_size"`
	Heads      int     `json:"num_attention_heads"`
	Layers     int     `json:"num_hidden_layers"`
	Positions  int     `json:"max_position_embeddings"`
	Vocabulary int     `json:"vocab_size"`
	Segments   int     `json:"type_vocab_size"`
	Padding    int     `json:"pad_token_id"`
	Epsilon    float32 `json:"layer_norm_eps"`
}

// ReadSettings reads the small files in dir, and refuses a model that Load could not run as its makers do.
func ReadSettings(dir string) (Settings, error) {
	s := Settings{shape: shape{Activation: "gelu", Placing: "absolute", Segments: 2, Epsilon: 1e-12}}
	var modules []struct{ Type string }
	var pooling map[string]any
	var prompts struct{ Prompts map[string]string }
	var length struct {
		Max   int  `json:"max_seq_length"`
		Lower bool `json:"do_lower_case"`
	}
	if err := cmp.Or(readJSON(dir, configFile, &s.shape), s.check(), readJSON(dir, modulesFile, &modules),
		readJSON(dir, poolingFile, &pooling), readJSON(dir, lengthFile, &length), readJSON(dir, promptsFile, &prompts)); err != nil {
		return s, err
	}
	for _, module := range modules {
		if kind := module.Type[strings.LastIndex(module.Type, ".")+1:]; !slices.Contains([]string{"Transformer", "Pooling", "Normalize"}, kind) {
			return s, fmt.Errorf("%s: the module %q is not supported", modulesFile, kind)
		}
	}
	if s.Type != "bert" {
		s.firstPosition = s.Padding + 1
	}
	s.MaxTokens, s.lowerCase = min(cmp.Or(length.Max, 512), s.Positions-s.firstPosition), length.Lower
	if s.MaxTokens < 3 {
		return s, fmt.Errorf("the model reads only %d tokens", s.MaxTokens)
	}
	s.QueryPrefix, s.PassagePrefix = prompts.Prompts["query"], cmp.Or(prompts.Prompts["document"], prompts.Prompts["passage"])
	return s, s.setPooling(pooling)
}

func (s *shape) check() error {
	sizes := []int{s.Dimensions, s.Inner, s.Heads, s.Layers, s.Positions, s.Vocabulary, s.Segments}
	switch {
	case s.Type != "bert" && s.Type != "xlm-roberta":
		return fmt.Errorf(`the model is of the type %q, and only "bert" and "xlm-roberta" run inside Freshet; serve it with the OpenAI embeddings API instead`, s.Type)
	case s.Activation != "gelu" || s.Placing != "absolute":
		return fmt.Errorf(`the model has %q activations and %q positions; only "gelu" and "absolute" are supported`, s.Activation, s.Placing)
	case slices.Min(sizes) < 1 || slices.Max(sizes) > 1<<24 || s.Dimensions%s.Heads != 0 || s.Padding < 0 || s.Epsilon <= 0:
		return fmt.Errorf("%s: a size is missing or impossible", configFile)
	}
	return nil
}

// setPooling reads both {"pooling_mode_cls_token": true} and {"pooling_mode": "cls"}.
func (s *Settings) setPooling(pooling map[string]any) error {
	var modes []string
	for key, value := range pooling {
		if mode, isMode := strings.CutPrefix(key, "pooling_mode_"); isMode && value == true {
			modes = append(modes, mode)
		} else if key == "pooling_mode" {
			modes = append(modes, fmt.Sprint(value))
		}
	}
	slices.Sort(modes)
	switch mode := strings.Join(modes, " and "); mode {
	case "cls", "cls_token":
		s.firstToken = true
	case "", "mean", "mean_tokens":
		if pooling["include_prompt"] == false {
			return fmt.Errorf("%s: pooling that leaves out the prompt is not supported", poolingFile)
		}
	default:
		return fmt.Errorf("%s: pooling by %s is not supported, only by the mean or the first token", poolingFile, mode)
	}
	return nil
}

func readJSON[T any](dir, file string, value *T) error {
	data, err := os.ReadFile(filepath.Join(dir, file))
	if errors.Is(err, fs.ErrNotExist) && !Required(file) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}
