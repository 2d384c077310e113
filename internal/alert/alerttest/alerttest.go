// Package alerttest has a mail server and a webhook on loopback, which keep what they are sent.
package alerttest

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"freshet/internal/alert"
)

// The secrets that the servers ask for.
const (
	username = "freshet"
	Password = "pässword with spaces"
	HookKey  = "T0K3N-in-the-path"
)

// Inbox is what a server has taken.
type Inbox[T any] struct {
	// Down makes the server refuse everything, and Refused counts those attempts.
	Down    atomic.Bool
	Refused atomic.Int64

	mu    sync.Mutex
	taken []T
}

// Taken returns the messages so far.
func (in *Inbox[T]) Taken() []T {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.taken)
}

func (in *Inbox[T]) take(message T) bool {
	if in.Down.Load() {
		in.Refused.Add(1)
		return false
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.taken = append(in.taken, message)
	return true
}

// Post is a webhook's body, as a client that knows the documented fields reads it.
type Post struct {
	Text, ID, Instance string
	Test               bool
	Started, Ended     []alert.Alert
	Omitted            int
	Header             http.Header `json:"-"`
}

// Webhook takes posts at URL.
type Webhook struct {
	Inbox[Post]
	URL string
}

// NewWebhook serves until the test ends, over TLS unless secure is nil.
func NewWebhook(t testing.TB, secure *tls.Config) *Webhook {
	hook := &Webhook{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		post := Post{Header: r.Header}
		switch {
		case r.URL.Path != "/hooks/"+HookKey:
			http.Error(w, "nothing is at "+r.URL.Path, http.StatusNotFound)
		case r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&post) != nil:
			w.WriteHeader(http.StatusBadRequest)
		case !hook.take(post):
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	server.TLS, server.Config.ErrorLog = secure, log.New(io.Discard, "", 0)
	if secure == nil {
		server.Start()
	} else {
		server.StartTLS()
	}
	t.Cleanup(server.Close)
	hook.URL = server.URL + "/hooks/" + HookKey
	return hook
}

// Letter is an e-mail, decoded.
type Letter struct {
	To                []string
	Subject, Text     string
	Greeting          string
	Header            mail.Header
	Encrypted, Signed bool
}

// Mailbox takes letters at Address.
type Mailbox struct {
	Inbox[Letter]
	Address string
}

// NewMailbox serves until the test ends. With secure it offers STARTTLS, or begins with TLS if implicit is set.
func NewMailbox(t testing.TB, secure *tls.Config, implicit bool) *Mailbox {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	box := &Mailbox{Address: listener.Addr().String()}
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) { return &session{box: box, conn: c}, nil }))
	server.TLSConfig, server.ErrorLog = secure, log.New(io.Discard, "", 0)
	server.AllowInsecureAuth = true // it is the client that must refuse
	if implicit {
		listener = tls.NewListener(listener, secure)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close(); listener.Close() })
	return box
}

// Settings returns the section of freshet.toml that sends to the mailbox, with the password in the file named.
func (box *Mailbox) Settings(passwordFile string) string {
	return fmt.Sprintf("[alerts.email]\nserver = %q\nfrom = \"Freshet <freshet@example.org>\"\nto = [\"you@example.org\"]\n"+
		"username = %q\npassword_file = %q\n", box.Address, username, passwordFile)
}

type session struct {
	box    *Mailbox
	conn   *smtp.Conn
	letter Letter
}

func (s *session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.letter.Signed = user == username && password == Password; !s.letter.Signed {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *session) Mail(string, *smtp.MailOptions) error { return nil }

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	if strings.HasPrefix(to, "nobody@") {
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	}
	s.letter.To = append(s.letter.To, to)
	return nil
}

func (s *session) Data(data io.Reader) error {
	message, err := mail.ReadMessage(data)
	if err != nil {
		return err
	}
	text, err1 := io.ReadAll(quotedprintable.NewReader(message.Body))
	subject, err2 := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	s.letter.Subject, s.letter.Text, s.letter.Header = subject, strings.ReplaceAll(string(text), "\r\n", "\n"), message.Header
	s.letter.Greeting = s.conn.Hostname()
	if _, s.letter.Encrypted = s.conn.TLSConnectionState(); !s.box.take(s.letter) {
		return &smtp.SMTPError{Code: 451, Message: "try again later"}
	}
	return errors.Join(err1, err2)
}

func (s *session) Reset()        { s.letter.To = nil }
func (s *session) Logout() error { return nil }
