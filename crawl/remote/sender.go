package remote

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"sync"

	"freshet/crawl/fetch"
	"freshet/crawl/turns"
	"freshet/crawl/visit"
	"freshet/internal/cacerts"
	"freshet/internal/cluster"
	"freshet/internal/cluster/queue"
	"freshet/internal/config"
	"freshet/internal/guard"
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

// Sender is the daemon's side. Set its fields, then call Listen. It is safe for concurrent use.
type Sender struct {
	Jobs   *queue.Queue
	Desk   *turns.Desk
	Config config.Config
	// Visitor reads the files that need the daemon's converter, and has the clock.
	Visitor *visit.Visitor
	// Privileged returns the Access of the jobs that have any. The map is replaced, never changed.
	Privileged func() map[string]fetch.Access

	crowds crowds

	mu      sync.Mutex
	version version
	// access is the map for which version was last raised.
	access map[string]fetch.Access
}

// Listen answers the workers until ctx ends.
func (s *Sender) Listen(ctx context.Context, conn *cluster.Conn) (err error) {
	cfg := s.Config
	common := setup{RenderTimeout: cfg.Render.Timeout.Duration, RenderMemory: cfg.Render.Memory.Bytes}
	if common.Authorities, err = cacerts.Read(guard.CASetting, cfg.Path(cfg.Crawl.CAFile)); err != nil {
		return err
	}
	s.version = version{Daemon: rand.Text()[:10]}
	err = cluster.Answer(ctx, conn, settingsSubject+"*", func(subject string, _ struct{}) (settings, error) {
		told := settings{Version: s.versionFor(nil), Setup: common, Converter: s.Visitor.Parser.Converter() != ""}
		if subject == settingsSubject+string(cluster.TrustedWorker) {
			told.Access = s.Privileged()
			for _, network := range cfg.Crawl.AllowNetworks {
				told.Setup.Networks = append(told.Setup.Networks, network.Prefix)
			}
		}
		return told, nil
	})
	return errors.Join(err, s.Desk.Listen(ctx, conn))
}

// versionFor returns the version of the settings that a job with some Access needs.
func (s *Sender) versionFor(access map[string]fetch.Access) version {
	s.mu.Lock()
	defer s.mu.Unlock()
	if access != nil && reflect.ValueOf(access).Pointer() != reflect.ValueOf(s.access).Pointer() {
		s.access = access
		s.version.Number++
	}
	return s.version
}

// Visit is Visitor.Visit on a worker. Its error may also be queue.ErrNoWorker.
func (s *Sender) Visit(ctx context.Context, job visit.Job, class queue.Class, lease *queue.Lease) (visit.Result, error) {
	if s.Jobs.StandsIn(class) {
		return visit.Result{}, queue.ErrNoWorker
	}
	data, err := s.send(ctx, job, class, lease)
	if errors.Is(err, queue.ErrLethal) {
		return visit.Result{Outcome: visit.Failed, At: s.Visitor.Now(), Problem: i18n.New("visit.ends_workers")}, nil
	} else if err != nil {
		return visit.Result{}, err
	}
	result, file, err := decodeResult(data, job)
	if err != nil {
		slog.Warn("a worker's result is refused, so the daemon makes the visit", "origin", weburl.Origin(job.URL), "cause", err)
		return visit.Result{}, queue.ErrNoWorker
	}
	if result.Outcome == visit.PrivateAddress { // the address may be an allowed one, or be private only where the worker stands
		return visit.Result{}, queue.ErrNoWorker
	}
	s.crowds.note(job, result.Response)
	if result.At = s.Visitor.Now(); file != nil {
		return s.Visitor.Convert(ctx, job, result, *file)
	}
	return result, nil
}

func (s *Sender) send(ctx context.Context, job visit.Job, class queue.Class, lease *queue.Lease) ([]byte, error) {
	pass, end, err := s.Desk.Admit(ctx, job)
	if err != nil {
		return nil, err
	}
	defer end()
	if !class.Urgent && !job.Access[weburl.Origin(job.URL)].Own {
		leave, err := s.crowds.join(ctx, job)
		if err != nil {
			return nil, err
		}
		defer leave()
	}
	h := header{Pass: pass, Settings: s.versionFor(job.Access), Privileged: job.Access != nil}
	if isLoopback(weburl.Hostname(job.URL)) {
		h.Machine = thisMachine()
	}
	if job.Access = nil; job.Rendering.Source != "" { // it only keeps sources apart, and may hold a token
		job.Rendering.Source = fmt.Sprintf("%x", sha256.Sum256([]byte(h.Settings.Daemon+job.Rendering.Source)))
	}
	data, err := encodeJob(h, job)
	if err != nil {
		return nil, err
	}
	return s.Jobs.Do(ctx, class, data, lease)
}
