package peer

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"

	"freshet/cmd/freshet-bench/internal/process"
)

//go:embed driver/onnx_embed.py
var onnxSource string

// Embedded is the vectors of some texts, and the CPU seconds that they took once the model was warm.
type Embedded struct {
	Vectors [][]float32
	CPU     float64
}

// ONNX embeds texts with ONNX Runtime and the model in a folder.
func ONNX(ctx context.Context, folder string, texts []string) (done Embedded, err error) {
	input, err := json.Marshal(texts)
	if err != nil {
		return done, err
	}
	cmd := process.Command(ctx, "python3", "-c", onnxSource, folder)
	cmd.Stdin = bytes.NewReader(input)
	result, err := process.Run(cmd)
	if err != nil {
		return done, fmt.Errorf("%w; this needs `pip install onnxruntime 'tokenizers<1'`, and onnx/model.onnx in the model's folder", err)
	}
	err = json.Unmarshal([]byte(result.Output), &done)
	return done, err
}
