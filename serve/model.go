package serve

import (
	"context"

	"freshet/index"
)

// modelFor returns the model of the version in dir, if it names one.
func (s *Server) modelFor(dir string) *index.Model {
	// The process itself reports a manifest that cannot be read.
	if m, _ := index.ReadManifest(dir); m.Model != nil {
		return s.opts.Model(m.Model)
	}
	return nil
}

// ModelProblem says why the process cannot use its version's model, or is "".
func (p *Process) ModelProblem(ctx context.Context) (string, error) {
	if p.Manifest.Model == nil {
		return "", nil
	}
	r, err := p.call(ctx, &call{Op: opCheckModel})
	if r.Failure != nil {
		return r.Failure.Text, nil
	}
	return "", err
}

// ModelProblem says why visitors' searches go by words although the version has a model, or is "".
func (s *Server) ModelProblem(ctx context.Context) (string, error) {
	return withProcess(ctx, s, func(p *Process) (string, error) { return p.ModelProblem(ctx) })
}
