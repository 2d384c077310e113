package auth

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"freshet/internal/rights"
)

const (
	// A session holds a short digest of each group, since names can be long and are many. The digests are salted for each
	// session, so nobody can name a group of their own to collide with another.
	tagSize, saltSize = 6, 16
	// maxGroups keeps the cookie under 3 KB. Browsers allow 4 KB, and nginx allows as much for all the headers of an answer.
	maxGroups = 350
)

type (
	tag  [tagSize]byte
	salt [saltSize]byte
)

func (s salt) tag(group string) tag {
	sum := sha256.Sum256(append(s[:], group...))
	return tag(sum[:tagSize])
}

// sessions seals a visitor's groups into a cookie, as a salt followed by tags.
type sessions struct {
	keys  *Keys
	rules func() *rights.Rules
	// provider is sealed in with everything, so that a change of provider ends the sessions.
	provider string
	life     time.Duration
	// cookie has no value.
	cookie http.Cookie
}

func newCookie(name string, public *url.URL) http.Cookie {
	c := http.Cookie{
		// Cookies know no ports, so two installations on one host need different names.
		Name: fmt.Sprintf("%s_%08x", name, crc32.ChecksumIEEE([]byte(public.Host+public.Path))),
		Path: "/" + strings.Trim(public.EscapedPath(), "/"), HttpOnly: true, Secure: public.Scheme == "https", SameSite: http.SameSiteLaxMode,
	}
	if c.Secure && c.Path == "/" {
		c.Name = "__Host-" + c.Name // which no other host of the domain can set
	}
	return c
}

// setCookie deletes the cookie if life is negative.
func setCookie(w http.ResponseWriter, c http.Cookie, value string, life time.Duration) {
	c.Value, c.MaxAge = value, int(life.Seconds())
	http.SetCookie(w, &c)
}

func (s *sessions) begin(w http.ResponseWriter, groups []string) error {
	if len(groups) > maxGroups { // those that a source names come first
		named := slices.Collect(s.rules().Groups())
		wanted := slices.DeleteFunc(slices.Clone(groups), func(g string) bool { return !slices.Contains(named, g) })
		rest := slices.DeleteFunc(slices.Clone(groups), func(g string) bool { return slices.Contains(named, g) })
		groups = append(wanted, rest...)[:maxGroups]
	}
	var own salt
	_, _ = rand.Read(own[:]) // it cannot fail
	plain := slices.Clone(own[:])
	for _, group := range groups {
		t := own.tag(group)
		plain = append(plain, t[:]...)
	}
	value, err := s.seal("session", plain)
	if err == nil {
		setCookie(w, s.cookie, value, s.life)
	}
	return err
}

// visitor has those of a session's groups that a source names now.
func (s *sessions) visitor(r *http.Request) (rights.Visitor, bool) {
	own, tags, ok := s.read(r)
	if !ok {
		return rights.Visitor{}, false
	}
	held := make(map[tag]bool, len(tags)/tagSize)
	for t := range slices.Chunk(tags, tagSize) {
		held[tag(t)] = true
	}
	v := rights.Visitor{SignedIn: true}
	for group := range s.rules().Groups() {
		if t := own.tag(group); held[t] {
			v.Groups, held[t] = append(v.Groups, group), false
		}
	}
	return v, true
}

func (s *sessions) read(r *http.Request) (own salt, tags []byte, ok bool) {
	cookie, err := r.Cookie(s.cookie.Name)
	if err != nil {
		return own, nil, false
	}
	plain, ok := s.open("session", cookie.Value, s.life)
	if !ok {
		return own, nil, false
	}
	return salt(plain), plain[saltSize:], !s.keys.SignOuts.has(salt(plain))
}

func (s *sessions) end(w http.ResponseWriter, r *http.Request) {
	own, _, ok := s.read(r)
	if !ok {
		return
	}
	setCookie(w, s.cookie, "", -time.Second)
	s.keys.SignOuts.add(true, SignOut{own[:], s.life})
	s.keys.SignOuts.Added.Notify()
}

// seal encrypts a text with the present time. Only open, for the same purpose, can read it.
func (s *sessions) seal(purpose string, plain []byte) (string, error) {
	aead, err := s.cipher()
	if err != nil {
		return "", err
	}
	dated := append(binary.BigEndian.AppendUint64(nil, uint64(time.Now().UnixMilli())), plain...)
	return base64.RawURLEncoding.EncodeToString(aead.Seal(nil, nil, dated, []byte(purpose+" "+s.provider))), nil
}

func (s *sessions) open(purpose, text string, life time.Duration) (plain []byte, ok bool) {
	aead, err := s.cipher()
	sealed, unreadable := base64.RawURLEncoding.DecodeString(text)
	if err != nil || unreadable != nil {
		return nil, false
	}
	dated, err := aead.Open(nil, nil, sealed, []byte(purpose+" "+s.provider))
	if err != nil || time.Since(time.UnixMilli(int64(binary.BigEndian.Uint64(dated)))) >= life {
		return nil, false
	}
	return dated[8:], true
}

func (s *sessions) cipher() (cipher.AEAD, error) {
	secret, err := s.keys.CookieSecret()
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(digest(secret))
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
