package outbound

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"

	"github.com/wneessen/go-mail"

	"github.com/loam-iac/loam/internal/server/model"
)

// Mailer sends email through the administrator's relay, which the guard does not apply to.
type Mailer struct {
	host, from string
	options    []mail.Option
}

// NewMailer reads smtp://user:password@host:port?from=address. With smtps the connection is TLS from
// the start. With smtp it upgrades if it can, and has to before it sends a password.
func NewMailer(address string) (*Mailer, error) {
	relay, err := url.Parse(address)
	if err != nil || (relay.Scheme != "smtp" && relay.Scheme != "smtps") || relay.Hostname() == "" {
		return nil, errors.New("the SMTP address must look like smtp://user:password@host:587?from=loam@example.com")
	}
	m := &Mailer{host: relay.Hostname(), from: relay.Query().Get("from")}
	if err := model.ValidEmail("from", m.from); err != nil {
		return nil, errors.New(`the SMTP address needs a sender, as in "?from=loam@example.com"`)
	}
	switch {
	case relay.Scheme == "smtps":
		m.options = append(m.options, mail.WithSSLPort(false))
	case relay.User == nil:
		m.options = append(m.options, mail.WithTLSPolicy(mail.TLSOpportunistic))
	}
	if port, err := strconv.Atoi(relay.Port()); err == nil {
		m.options = append(m.options, mail.WithPort(port))
	}
	if relay.User != nil {
		password, _ := relay.User.Password()
		m.options = append(m.options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(relay.User.Username()),
			mail.WithPassword(password))
	}
	return m, nil
}

// Notify sends a message to the notification's addresses and members.
func (m *Mailer) Notify(ctx context.Context, message Message) error {
	to := slices.Clone(message.Notification.EmailAddresses)
	for _, user := range message.Recipients {
		to = append(to, user.Email)
	}
	if len(to) == 0 {
		return nil
	}
	slices.Sort(to)
	email := mail.NewMsg()
	if err := errors.Join(email.From(m.from), email.To(slices.Compact(to)...)); err != nil {
		return err
	}
	email.Subject(message.subject())
	email.SetBodyString(mail.TypeTextPlain, message.text())
	client, err := mail.NewClient(m.host, m.options...)
	if err != nil {
		return err
	}
	return client.DialAndSendWithContext(ctx, email)
}
