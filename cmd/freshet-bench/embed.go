package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"freshet/cmd/freshet-bench/internal/peer"
	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/table"
	"freshet/cmd/freshet-bench/internal/workload"
	"freshet/index/embed"
)

// embedding runs Freshet's encoder in this process, since no command does only that.
func (b *bench) embedding(ctx context.Context) ([]table.Line, error) {
	if b.model == "" {
		return nil, errors.New("name a model's folder with --model; docs/performance.md says how to get it")
	}
	pages, err := b.pages(ctx)
	if err != nil {
		return nil, err
	}
	texts := passages(pages, 500)
	spec, err := embed.Describe(b.model, "model")
	if err != nil {
		return nil, err
	}
	spec.PassagePrefix = "" // both sides get the same text
	model, err := embed.Open(spec)
	if err != nil {
		return nil, err
	}
	defer model.Close()
	if _, err := model.Passages(ctx, texts[:8]); err != nil {
		return nil, err
	}

	speed := table.Line{What: "passages embedded per CPU second", Against: "ONNX Runtime", Target: table.RatioAtLeast(0.5)}
	agreement := table.Line{What: "the most that a cosine of the two sides falls short of 1, in millionths", Target: table.Under(1000)}
	self := process.ReadFamily(os.Getpid())[:1]
	err = inTurn(b.longRounds, func() (peer.Embedded, error) {
		before := self.CPUClock()
		vectors, err := model.Passages(ctx, texts)
		return peer.Embedded{Vectors: vectors, CPU: (self.CPUClock() - before).Seconds()}, err
	}, func() (peer.Embedded, error) {
		return peer.ONNX(ctx, b.model, texts)
	}, func(ours, theirs peer.Embedded) {
		speed.Add(float64(len(texts))/ours.CPU, float64(len(texts))/theirs.CPU)
		var farthest float64
		for i, vector := range ours.Vectors {
			distance := 1.0
			for k, x := range vector {
				distance -= float64(x) * float64(theirs.Vectors[i][k])
			}
			farthest = max(farthest, distance)
		}
		agreement.Add(farthest*1e6, 0)
	})
	return []table.Line{speed, agreement}, err
}

// passages takes 200 to 1,000 bytes from the middle of pages that are spread evenly over the corpus.
func passages(pages []workload.Page, wanted int) (texts []string) {
	for i := range wanted {
		text := pages[i*len(pages)/wanted].Text
		size := min(len(text), 200+i%9*100)
		texts = append(texts, strings.ToValidUTF8(text[(len(text)-size)/2:][:size], ""))
	}
	return texts
}
