package alert

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/wneessen/go-mail"
	"golang.org/x/net/idna"

	"freshet/internal/cacerts"
	"freshet/internal/config"
	"freshet/internal/guard"
	"freshet/internal/textfile"
	"freshet/internal/weburl"
)

const mailTimeout = 30 * time.Second

// mailer sends e-mail through the operator's server, a connection for each message.
type mailer struct {
	config.Email
	recipient string
	guard     *guard.Guard
}

func (s mailer) send(ctx context.Context, m message) error {
	letter, err := s.compose(m)
	if err != nil {
		return err
	}
	ctx, hangUp := context.WithTimeout(ctx, mailTimeout)
	defer hangUp()
	client, err := s.client(ctx, greeting(m.instance, s.From))
	if err != nil {
		return err
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return s.explain(ctx, err)
	}
	// Once the server has taken the letter, a failed goodbye must not make us send it again.
	defer func() { _ = client.CloseWithSMTPClient(session) }()
	return s.explain(ctx, client.SendWithSMTPClient(session, letter))
}

func (s mailer) compose(m message) (*mail.Msg, error) {
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	letter.Subject(fmt.Sprintf("[Freshet %s] %s", weburl.Host(m.instance), m.headline()))
	letter.SetMessageIDWithValue(m.id + "@" + s.Host())
	letter.SetGenHeader("Auto-Submitted", "auto-generated") // no holiday notice comes back
	letter.SetBodyString(mail.TypeTextPlain, m.text()+"\n")
	return letter, errors.Join(letter.From(s.From), letter.To(s.recipient))
}

// greeting returns our name for EHLO. Many servers refuse one that is not a full domain name (RFC 5321, 2.3.5),
// which a machine's own name seldom is.
func greeting(publicURL, from string) string {
	machine, _ := os.Hostname() // without one, the next name is taken
	sender := strings.Trim(from[strings.LastIndexByte(from, '@')+1:], "> ")
	for _, name := range []string{weburl.Hostname(publicURL), machine, sender} {
		name, err := idna.Lookup.ToASCII(strings.TrimSuffix(name, "."))
		if err == nil && strings.Contains(name, ".") && net.ParseIP(name) == nil && !strings.HasPrefix(name, "localhost.") {
			return name
		}
	}
	return "[127.0.0.1]"
}

// client makes its connection last no longer than ctx, which the library alone would not.
func (s mailer) client(ctx context.Context, greeting string) (*mail.Client, error) {
	secure := cmp.Or(s.guard.TLS.Clone(), &tls.Config{})
	secure.ServerName = s.Host()
	dial := func(context.Context, string, string) (net.Conn, error) {
		addresses, err := s.guard.Resolve(ctx, s.Host(), true)
		if err != nil {
			return nil, err
		}
		conn, err := s.guard.Dial(ctx, addresses, s.Port())
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { conn.Close() })
		if s.Encryption() == config.TLS {
			return tls.Client(conn, secure), nil
		}
		return conn, nil
	}
	options := []mail.Option{
		mail.WithDialContextFunc(dial), mail.WithTLSConfig(secure), mail.WithTimeout(mailTimeout), mail.WithoutNoop(), mail.WithoutRset(),
		mail.WithHELO(greeting),
	}
	if s.Encryption() != config.StartTLS {
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	}
	if s.Username != "" {
		password, err := textfile.ReadPrivateSecret(s.PasswordFile)
		if err != nil {
			return nil, err
		}
		options = append(options, mail.WithUsername(s.Username), mail.WithPassword(password),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin, mail.SMTPAuthSCRAMSHA256, mail.SMTPAuthCramMD5))
	}
	return mail.NewClient(s.Host(), options...)
}

func (s mailer) explain(ctx context.Context, err error) error {
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case err == nil:
		return nil
	case notTLS:
		return fmt.Errorf(`%s does not begin with TLS; try security = "starttls"`, s.Server)
	case errors.Is(ctx.Err(), context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("%s did not answer within %s; check its port and alerts.email.security", s.Server, mailTimeout)
	}
	return fmt.Errorf("%s: %.300w", s.Server, cacerts.Explain(err, guard.CASetting))
}
