package servertest

import (
	"io"
	"net"
	"testing"

	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"
)

// Mail is one email, as its relay received it.
type Mail struct {
	To   []string
	Text string
}

func startMailSink(t testing.TB) (address string, received <-chan Mail) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	mail := make(chan Mail, 100)
	relay := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailSession{received: mail}, nil }))
	go relay.Serve(listener) //nolint:errcheck // It ends when the listener is closed.
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().String(), mail
}

type mailSession struct {
	to       []string
	received chan<- Mail
}

func (s *mailSession) Reset()                               { s.to = nil }
func (s *mailSession) Logout() error                        { return nil }
func (s *mailSession) Mail(string, *smtp.MailOptions) error { return nil }

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.to = append(s.to, to)
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	text, err := io.ReadAll(r)
	select {
	case s.received <- Mail{To: s.to, Text: string(text)}:
	default:
	}
	return err
}
