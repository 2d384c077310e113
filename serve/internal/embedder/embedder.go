// Package embedder runs a model in a process of its own, at a low priority. The model then takes
// neither the daemon's processors from the visitors, nor any memory once the work is done.
package embedder

import (
	"context"
	"encoding/gob"
	"errors"
	"net"

	"freshet/index/embed"
	"freshet/serve/internal/child"
)

// Role is the hidden command of such a process. The program must answer it by passing Work to child.Main.
const Role = "embed-process"

// The process reads an embed.Spec as gob, and then answers each request with a reply.
type request struct {
	Passages []string
	Query    string
}

type reply struct {
	Vectors [][]float32
	Failure string
}

// Work answers the parent's requests until it hangs up.
func Work(parent net.Conn, _ string) error {
	in, out := gob.NewDecoder(parent), gob.NewEncoder(parent)
	var spec embed.Spec
	if err := in.Decode(&spec); err != nil {
		return err
	}
	model, unopened := embed.Open(spec)
	for {
		var r request
		var answer reply
		if err := in.Decode(&r); err != nil {
			return err
		}
		err := unopened
		if err == nil {
			answer.Vectors, err = r.answer(model)
		}
		if err != nil {
			answer = reply{Failure: err.Error()}
		}
		if err := out.Encode(answer); err != nil {
			return err
		}
	}
}

func (r request) answer(model embed.Embedder) ([][]float32, error) {
	if r.Passages != nil {
		return model.Passages(context.Background(), r.Passages)
	}
	vector, err := model.Query(context.Background(), r.Query)
	return [][]float32{vector}, err
}

// Process implements embed.Embedder for one goroutine. It starts when it is first needed.
type Process struct {
	Spec embed.Spec

	child    *child.Process
	requests *gob.Encoder
	replies  *gob.Decoder
}

// Passages implements embed.Embedder.
func (p *Process) Passages(ctx context.Context, texts []string) ([][]float32, error) {
	return p.ask(ctx, request{Passages: texts})
}

// Query implements embed.Embedder.
func (p *Process) Query(ctx context.Context, text string) ([]float32, error) {
	vectors, err := p.ask(ctx, request{Query: text})
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

func (p *Process) ask(ctx context.Context, r request) (_ [][]float32, err error) {
	if p.child == nil {
		if p.child, err = child.Start(Role, p.Spec.ID); err != nil {
			return nil, err
		}
		p.child.LowerPriority()
		p.requests, p.replies = gob.NewEncoder(p.child.Conn), gob.NewDecoder(p.child.Conn)
		_ = p.requests.Encode(p.Spec) // if this fails, so does the request
	}
	running := p.child
	defer context.AfterFunc(ctx, func() { running.Kill(ctx.Err()) })()
	var answer reply
	if p.requests.Encode(r) != nil || p.replies.Decode(&answer) != nil {
		p.child = nil
		return nil, running.Wait()
	}
	if answer.Failure != "" {
		return nil, errors.New(answer.Failure)
	}
	return answer.Vectors, nil
}

// Close ends the process.
func (p *Process) Close() error {
	if p.child != nil {
		p.child.Kill(nil)
		_ = p.child.Wait()
		p.child = nil
	}
	return nil
}
