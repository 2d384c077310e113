package frontend

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"freshet/internal/cluster"
	"freshet/internal/config"
	"freshet/internal/rights"
	"freshet/internal/timeutil"
	"freshet/web"
	"freshet/web/auth"
)

// refreshSecrets is how often a replica asks for secrets that it seems to have. Only so does it learn of a new client secret.
const refreshSecrets = 30 * time.Second

// Options are what Pages work with.
type Options struct {
	Dir string
	// Config is the replica's own.
	Config  config.Config
	Version string
	Conn    *cluster.Conn
	// Name is the replica's, and Hosts are its machine's.
	Name  string
	Hosts []string
	// Searched is told of each visitor's search.
	Searched func()
}

// Pages is the handler of a replica's public pages. Until it has the daemon's description, it answers only that it is not ready.
type Pages struct {
	opts    Options
	keys    *auth.Keys
	proxies web.ProxyDetector
	copy    searcher
	// unready is the handler while there is no usable description.
	unready func() http.Handler

	// applying is held while current is replaced.
	applying sync.Mutex
	current  atomic.Pointer[state]
}

type state struct {
	description
	// handler is nil if the description is missing or cannot be used.
	handler http.Handler
	public  *url.URL
	signIn  *auth.SignIn
	// asked is when the daemon last gave the secrets, and lacksSecrets says that they are known to have changed since.
	asked        time.Time
	lacksSecrets bool
}

// New returns pages that may be given descriptions at once, but must not be served before Show.
func New(o Options) *Pages {
	p := &Pages{opts: o, keys: auth.NewKeys(o.Dir, nil)}
	p.current.Store(&state{})
	p.copy.current = &p.current
	p.unready = sync.OnceValue(func() http.Handler {
		options := p.webOptions(config.Default(), &url.URL{})
		options.Replica.Ready = func() error { return cmp.Or(p.ready(), web.ErrNoCopy) }
		return web.New(options)
	})
	return p
}

// Show names the copy that the pages answer from.
func (p *Pages) Show(c Copy) { p.copy.Copy = c }

func (p *Pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	now := p.current.Load()
	if now.handler == nil {
		p.unready().ServeHTTP(w, r)
		return
	}
	if !now.Settings.Required {
		r = r.WithContext(context.WithValue(r.Context(), cameWhileOpen{}, true))
	}
	now.handler.ServeHTTP(w, r)
}

// Usable reports whether the pages have a description that they can follow.
func (p *Pages) Usable() bool { return p.current.Load().handler != nil }

func (p *Pages) ready() error {
	if err := p.copy.Ready(); err != nil || p.Usable() {
		return forVisitors(err)
	}
	return web.ErrNoCopy
}

// RequiresSignIn is the daemon's auth.required.
func (p *Pages) RequiresSignIn() bool { return p.current.Load().Settings.Required }

// PublicURL is the daemon's, or nil while that is not known.
func (p *Pages) PublicURL() *url.URL { return p.current.Load().public }

// Apply takes in what a Describer has returned. It holds from the next request.
func (p *Pages) Apply(data []byte) error {
	p.applying.Lock()
	defer p.applying.Unlock()
	var d description
	if err := json.Unmarshal(data, &d); err != nil {
		p.current.Store(&state{})
		return fmt.Errorf("read the daemon's settings: %w", err)
	}
	err := p.apply(d, secrets{})
	if err == nil && p.current.Load().lacksSecrets && p.opts.Conn.IsConnected() {
		if offered, missing := askSecrets(context.Background(), p.opts.Conn); missing == nil { // or else Run asks on
			return p.apply(d, offered)
		}
	}
	return err
}

// apply makes a new handler only if it must, since that forgets what each visitor has used of their allowance.
func (p *Pages) apply(d description, offered secrets) error {
	last := p.current.Load()
	next := *last
	next.description = d
	defer p.current.Store(&next)

	hasSecret, err := p.keys.Adopt(d.Access.Keys, offered.Cookies)
	if err != nil { // they hold in memory, and after a restart by the description
		slog.Warn("could not save the visitors' keys", "error", err)
	}
	if next.lacksSecrets = !hasSecret; offered != (secrets{}) {
		next.asked = time.Now()
	}
	cfg, err := d.Settings.over(p.opts.Config)
	newFiles, filesErr := providerFilesIn(p.opts.Dir).update(d.Settings.Provider, offered, &cfg.Auth.OIDC)
	sameSettings := reflect.DeepEqual(d.Settings, last.Settings)
	if !sameSettings && offered == (secrets{}) {
		next.asked = time.Time{}
	}
	if err = errors.Join(err, filesErr); err == nil && (last.handler == nil || newFiles || !sameSettings) {
		err = p.build(&next, cfg)
	}
	if err != nil {
		next.handler = nil
		return fmt.Errorf("follow the daemon's settings: %w", err)
	}
	return nil
}

func (p *Pages) build(next *state, cfg config.Config) (err error) {
	if next.public, err = url.Parse(cfg.PublicURL); err != nil {
		return err
	}
	options := p.webOptions(cfg, next.public)
	if options.Auth, err = auth.New(cfg, next.public, p.keys, options.Rights); err != nil {
		return err
	}
	options.BrandFiles = next.Settings.BrandFiles
	next.handler, next.signIn = web.New(options), options.Auth.SignIn
	if problem := p.headerProblem(next.Settings); problem != "" {
		slog.Warn(problem)
	}
	return nil
}

func (p *Pages) webOptions(cfg config.Config, public *url.URL) web.Options {
	return web.Options{
		PublicURL: public, Config: cfg, Version: p.opts.Version, Searcher: &p.copy, Proxies: &p.proxies,
		Rights:   func() *rights.Rules { return p.copy.Rights() },
		Searched: func(time.Duration, bool) { p.opts.Searched() },
		Replica: &web.Replica{
			Ready: p.ready, Names: p.opts.Hosts,
			AllPublic:   func() bool { return p.current.Load().Access.AllPublic },
			IsOwnSource: func(url string) bool { return p.current.Load().Access.isOwnSource(url) },
		},
	}
}

// Run shares sign-outs and keeps the secrets current, until ctx ends.
func (p *Pages) Run(ctx context.Context) {
	var sharing sync.WaitGroup
	defer sharing.Wait()
	sharing.Go(func() { ShareSignOuts(ctx, p.opts.Conn, &p.keys.SignOuts) })
	for ; ctx.Err() == nil; _ = timeutil.Sleep(ctx, time.Second) {
		if now := p.current.Load(); now.Settings.Provider.Issuer == "" || !now.lacksSecrets && time.Since(now.asked) < refreshSecrets {
			continue
		}
		if offered, err := askSecrets(ctx, p.opts.Conn); err == nil {
			p.takeSecrets(offered)
		}
	}
}

func (p *Pages) takeSecrets(offered secrets) {
	p.applying.Lock()
	defer p.applying.Unlock()
	if now := p.current.Load(); now.Settings.Provider.Issuer != "" {
		if err := p.apply(now.description, offered); err != nil {
			slog.Error("the secrets for signing in cannot be used", "error", err)
		}
	}
}

func (p *Pages) headerProblem(s settings) string {
	if s.UserHeader == "" || len(p.opts.Config.Web.TrustedProxies) > 0 {
		return ""
	}
	return "`auth.user_header` is believed from nobody. List your proxy's address in the replica's own `web.trusted_proxies`."
}

// Problems are sentences for the operator about what is wrong although searches are answered. Some may be empty.
func (p *Pages) Problems() []string {
	now := p.current.Load()
	problems := []string{p.headerProblem(now.Settings), p.proxies.Problem()}
	if now.signIn != nil {
		problems = append(problems, now.signIn.Problem())
	}
	if now.lacksSecrets {
		problems = append(problems, "The daemon has not given the secrets for signing in, so no session from another machine holds here.")
	}
	return problems
}
