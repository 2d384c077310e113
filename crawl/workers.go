package crawl

import (
	"context"

	"freshet/crawl/frontier"
	"freshet/crawl/remote"
	"freshet/crawl/turns"
	"freshet/crawl/visit"
	"freshet/internal/cluster"
	workqueue "freshet/internal/cluster/queue"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

// workers has visits made in other processes. A nil one stands for no cluster.
type workers struct {
	sender  *remote.Sender
	secrecy *Secrecy
}

// UseWorkers has the visits made through a queue, and answers its workers until ctx ends. Call it before the first run.
func (c *Crawler) UseWorkers(ctx context.Context, conn *cluster.Conn, jobs *workqueue.Queue) error {
	s := c.Scheduler
	s.workers = &workers{secrecy: c.Secrecy, sender: &remote.Sender{
		Jobs: jobs, Desk: turns.NewDesk(s.fetcher.get, s.keyring), Config: s.opts.Config, Privileged: s.db.Sources.Privileged,
		Visitor: &visit.Visitor{Parser: s.parser, Agent: s.opts.Config.Bot.Name, Now: s.db.Now},
	}}
	return s.workers.sender.Listen(ctx, conn)
}

// visit returns workqueue.ErrNoWorker if the job is left to this process.
func (w *workers) visit(ctx context.Context, e frontier.Entry, job visit.Job, urgent bool, lease *workqueue.Lease) (visit.Result, error) {
	if w == nil {
		return visit.Result{}, workqueue.ErrNoWorker
	}
	class, ok := w.classOf(ctx, e, job)
	if !ok {
		return visit.Result{}, workqueue.ErrNoWorker
	}
	class.Urgent = urgent
	return w.sender.Visit(ctx, job, class, lease)
}

// classOf is not ok for a job that the daemon does as a matter of course.
func (w *workers) classOf(ctx context.Context, e frontier.Entry, job visit.Job) (class workqueue.Class, ok bool) {
	if page.BuiltIn(job.URL) { // they are served from this process's memory
		return class, false
	}
	if class.Ability = cluster.Visit; job.Options.Render && (job.Kind == visit.Page || job.Kind == visit.Unknown) {
		class.Ability = cluster.Render
	}
	class.Trusted = w.secrecy.Confidential(ctx, job.URL, e.Source)
	if class.Trusted || (job.Kind == visit.Page && !job.Start) || job.URL == weburl.Origin(job.URL)+"/" || w.secrecy.published(job.URL) {
		return class, true
	}
	// A URL that only the operator has named could hold a secret, however plain it looks. That is no reason to ask for a trusted
	// worker, unless the daemon may lack the browser for it.
	class.Trusted = true
	return class, class.Ability == cluster.Render || w.sender.Jobs.HasWorker(class)
}

// count returns how many share the visits to an own server: the workers with an ability, or else this process.
func (w *workers) count(ability cluster.Ability) int {
	if w == nil {
		return 1
	}
	return max(1, w.sender.Jobs.Workers(workqueue.Class{Ability: ability, Trusted: true}))
}
