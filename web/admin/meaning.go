package admin

import (
	"context"

	"freshet/internal/textfmt"
)

func (s *Server) meaningTopic() topic {
	return topic{actions: []action{{
		Path: "/admin/embed", Name: "embed", Local: true,
		Prepare: func(*form) task { return task{Title: "Embed", Run: s.embed} },
	}}}
}

func (s *Server) embed(ctx context.Context, progress func(string)) (outcome, error) {
	done, err := s.Embedding.Embed(ctx, progress)
	if err != nil {
		return outcome{}, err
	}
	o := did(done, "%s has vectors for %s", done.Model, textfmt.Count(done.Pages, "page"))
	if o.Version = done.Version; done.Version != "" {
		o.Lines = append(o.Lines, "Version "+done.Version+" is live, and searches by meaning")
	}
	return o.noteIf(!done.Live && done.Pages > 0,
		"The live version does not use this model yet. `freshet build` releases one that does, and a running daemon does that by itself unless releases are held."), nil
}
