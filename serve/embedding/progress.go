package embedding

import (
	"cmp"
	"context"
	"fmt"

	"freshet/index/embed"
	"freshet/index/meaning"
	"freshet/internal/textfmt"
)

// Progress says how far a model's vectors cover the stored pages.
type Progress struct {
	Model    string `json:"model"`
	Pages    int    `json:"pages"`
	Embedded int    `json:"embedded"`
	// Problem says why no more are added, or why searches cannot use them.
	Problem string `json:"problem,omitempty"`
}

func (p Progress) String() string {
	return fmt.Sprintf("%s of %s embedded", textfmt.Number(p.Embedded), textfmt.Count(p.Pages, "page"))
}

// Status is the state of search by meaning.
type Status struct {
	// Progress is that of the chosen model. Its Model is empty if none is chosen.
	Progress
	// LiveModel is the one that the live version names, if any. Switching says that this is not the chosen one.
	LiveModel string `json:"live_model,omitempty"`
	Switching bool   `json:"switching,omitempty"`
	// Nearest says what finds the nearest passages, while a daemon serves a version on a cluster.
	Nearest string `json:"nearest,omitempty"`
}

// Summary says in a line which model is used, and how far it has come.
func (s Status) Summary() string {
	switch {
	case s.Model == "" && s.LiveModel == "":
		return "off"
	case s.Model == "":
		return s.LiveModel + ", until the next build turns it off"
	case !s.Switching:
		return s.Model + ", " + s.String()
	case s.LiveModel == "":
		return s.Model + ", " + s.String() + "; in use from the next build on"
	}
	return s.Model + ", " + s.String() + "; the live version still uses " + s.LiveModel
}

func (k *Keeper) update(model *embed.Spec, change func(*Progress)) Progress {
	k.mu.Lock()
	defer k.mu.Unlock()
	p := k.progress[model.ID]
	change(&p)
	p.Model = model.Name
	k.progress[model.ID] = p
	return p
}

func (k *Keeper) progressOf(model *embed.Spec) Progress { return k.update(model, func(*Progress) {}) }

// Status returns nil while search by meaning is off. Without Run it counts the pages afresh.
func (k *Keeper) Status() (*Status, error) {
	live := k.opts.Releaser.LiveVersion()
	chosen, err := k.opts.Releaser.ChosenModel()
	if chosen == nil && live.Model == nil && err == nil {
		return nil, nil
	}
	s := &Status{LiveModel: cmp.Or(live.Model, new(embed.Spec)).Name, Switching: idOf(chosen) != idOf(live.Model)}
	s.Nearest = *cmp.Or(k.nearest.Load(), new(string))
	if chosen == nil {
		if err != nil {
			s.Problem = err.Error()
		}
		return s, nil
	}
	if s.Progress = k.progressOf(chosen); k.running.Load() {
		return s, nil
	}
	p := &pass{Keeper: k, model: k.opts.Releaser.Model(chosen), live: live}
	if p.vectors, err = meaning.OpenWriter(p.model.Vectors); err != nil {
		return nil, err
	}
	defer p.vectors.Close()
	pages, total, err := p.find(0)
	s.Progress = k.update(chosen, func(s *Progress) { s.Pages, s.Embedded = total, total-len(pages) })
	return s, err
}

// Problem says what is wrong with search by meaning, or is "". It asks the process that answers the visitors.
func (k *Keeper) Problem(ctx context.Context) (string, error) {
	chosen, err := k.opts.Releaser.ChosenModel()
	if err != nil {
		return err.Error(), nil //nolint:nilerr // that is the problem
	}
	if k.opts.Releaser.Searcher().Answering() != "" {
		if problem, err := k.opts.Releaser.Searcher().ModelProblem(ctx); problem != "" || err != nil {
			return problem, err
		}
	}
	if chosen == nil {
		return "", nil
	}
	return k.progressOf(chosen).Problem, nil
}
