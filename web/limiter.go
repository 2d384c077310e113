package web

import (
	"math"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"freshet/freshness/probe"
	"freshet/internal/config"
	"freshet/internal/i18n"
)

const (
	// A whole office may share one address, so a visitor may spend ten seconds' allowance at once.
	burstSeconds = 10
	minBurst     = 20
	// suggestionsPerSearch is how many suggestions a visitor may ask for, per search allowed.
	suggestionsPerSearch = 5
	// A generation of visitors ends at this size or age. Two are kept, which is a few megabytes at most.
	generationSize = 20_000
	generationAge  = 10 * time.Minute
)

// limiter gives each visitor an allowance of requests, or of other units. It lives in memory only.
type limiter struct {
	perSecond float64
	proxies   []config.Network

	mu            sync.Mutex
	recent, older map[netip.Addr]*rate.Limiter
	rotated       time.Time
}

func newLimiter(perSecond float64, proxies []config.Network) *limiter {
	return &limiter{perSecond: perSecond, proxies: proxies}
}

// admit spends one request of the visitor's allowance, or refuses with the time to wait.
func (l *limiter) admit(w http.ResponseWriter, r *http.Request) error {
	if l.perSecond == 0 || probe.IsOwnRequest(r.Context()) {
		return nil
	}
	wait := l.take(l.visitor(r), time.Now())
	if wait == 0 {
		return nil
	}
	return slowDown(w, i18n.New("problem.too_many"), wait)
}

func slowDown(w http.ResponseWriter, cause i18n.Message, seconds int) error {
	w.Header().Set("Retry-After", strconv.Itoa(seconds))
	return &problem{http.StatusTooManyRequests, i18n.New("problem.slower_title"), i18n.New("problem.slower", "cause", cause, "count", seconds)}
}

// take spends one unit and returns 0, or returns the seconds until the visitor may ask again.
func (l *limiter) take(visitor netip.Addr, now time.Time) int {
	bucket := l.bucket(visitor, now)
	if bucket.AllowN(now, 1) {
		return 0
	}
	return max(1, int(math.Ceil((1-bucket.TokensAt(now))/l.perSecond)))
}

// charge spends units that have been used already, even if that leaves the visitor in debt.
func (l *limiter) charge(visitor netip.Addr, now time.Time, units int) {
	for bucket := l.bucket(visitor, now); units > 0; units -= bucket.Burst() {
		bucket.ReserveN(now, min(units, bucket.Burst()))
	}
}

// debt returns the seconds until the visitor is out of debt.
func (l *limiter) debt(visitor netip.Addr, now time.Time) int {
	return max(0, int(math.Ceil(-l.bucket(visitor, now).TokensAt(now)/l.perSecond)))
}

func (l *limiter) bucket(visitor netip.Addr, now time.Time) *rate.Limiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.recent) >= generationSize || now.Sub(l.rotated) >= generationAge {
		l.older, l.recent, l.rotated = l.recent, map[netip.Addr]*rate.Limiter{}, now
	}
	bucket := l.recent[visitor]
	if bucket == nil {
		if bucket = l.older[visitor]; bucket == nil {
			bucket = rate.NewLimiter(rate.Limit(l.perSecond), int(min(max(minBurst, burstSeconds*l.perSecond), math.MaxInt32)))
		}
		l.recent[visitor] = bucket
	}
	return bucket
}

func (l *limiter) visitor(r *http.Request) netip.Addr { return Visitor(r, l.proxies) }

// Visitor returns the address under which a request counts against the limits.
func Visitor(r *http.Request, proxies []config.Network) netip.Addr {
	addr, _ := clientOf(r, proxies)
	if addr.Is6() { // one subscriber has a whole /64 to choose from
		return netip.PrefixFrom(addr, 64).Masked().Addr()
	}
	return addr
}

// clientOf returns the nearest address that is not one of our proxies, and whether that claims to forward for another.
// Whatever stands further left in X-Forwarded-For was written by that client, and may be anything.
func clientOf(r *http.Request, proxies []config.Network) (addr netip.Addr, forwards bool) {
	addr = parseAddress(r.RemoteAddr)
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		next := parseAddress(strings.TrimSpace(hop))
		if !next.IsValid() || !isListed(addr, proxies) {
			return addr, next.IsValid()
		}
		addr = next
	}
	return addr, false
}

func isListed(addr netip.Addr, proxies []config.Network) bool {
	return slices.ContainsFunc(proxies, func(n config.Network) bool { return n.Contains(addr) })
}

// parseAddress reads an address with or without a port. Anything else gives the zero address.
func parseAddress(s string) netip.Addr {
	addr, _ := netip.ParseAddr(s)
	if withPort, err := netip.ParseAddrPort(s); err == nil {
		addr = withPort.Addr()
	}
	return addr.Unmap().WithZone("")
}
