package control

import (
	"context"
	"errors"

	"github.com/riverqueue/river"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/outbound"
	"github.com/loam-iac/loam/internal/store"
)

type noticeWork struct{ model.Notice }

func (noticeWork) Kind() string { return "notice" }

// InsertOpts spreads the attempts over about an hour and a quarter.
func (noticeWork) InsertOpts() river.InsertOpts { return river.InsertOpts{MaxAttempts: 8} }

func (c *Service) deliverNotice(ctx context.Context, job *river.Job[noticeWork]) error {
	n, err := c.deliver(ctx, theServer, job.Args.Notice)
	switch {
	case errors.Is(err, model.ErrNotFound):
		return nil
	case err == nil && !n.LastDelivery.Successful:
		return errors.New(n.LastDelivery.Problem)
	}
	return err
}

// VerifyNotification sends a test message, and fails if it does not arrive.
func (c *Service) VerifyNotification(ctx context.Context, caller Caller, id string) error {
	n, err := c.deliver(ctx, caller, model.Notice{NotificationID: id, Trigger: model.TriggerVerification, At: c.now()})
	if err == nil && !n.LastDelivery.Successful {
		return model.Malformed("the notification could not be delivered: %s", n.LastDelivery.Problem)
	}
	return err
}

// deliver makes one attempt, outside any transaction, and records its outcome.
func (c *Service) deliver(ctx context.Context, caller Caller, notice model.Notice) (*model.Notification, error) {
	var message outbound.Message
	if err := c.View(ctx, caller, func(s *Session) (err error) {
		message, err = s.compose(notice)
		return err
	}); err != nil {
		return nil, err
	}
	delivery := &model.Delivery{SentAt: c.now()}
	var err error
	switch {
	case message.Notification.Destination != model.DestinationEmail:
		delivery.Code, err = c.config.Outbound.Notify(ctx, message)
	case c.config.Mailer == nil:
		err = errNoMail
	default:
		err = c.config.Mailer.Notify(ctx, message)
	}
	if delivery.Successful = err == nil; err != nil {
		delivery.Problem = err.Error()
	}
	var n *model.Notification
	err = c.Update(ctx, caller, func(s *Session) error {
		if n, err = s.Notification(notice.NotificationID); err != nil {
			return err
		}
		n.LastDelivery = delivery
		return store.Notifications.Update(s.tx, n)
	})
	return n, err
}

func (s *Session) compose(notice model.Notice) (m outbound.Message, err error) {
	m.Notice = notice
	if m.Notification, m.Workspace, err = s.notification(notice.NotificationID); err != nil {
		return m, err
	}
	if m.Recipients, err = s.NotifiedUsers(m.Notification); err != nil || notice.RunID == "" {
		return m, err
	}
	if m.Run, err = store.Runs.Get(s.tx, notice.RunID); err != nil {
		return m, err
	}
	plan, err := store.Jobs.Get(s.tx, m.Run.PlanID)
	if err != nil {
		return m, err
	}
	if plan.Status == model.JobFinished && !plan.EndedAt.After(notice.At) {
		m.Planned = new(plan.Counts())
	}
	m.RunURL = s.service.config.BaseURL + m.Workspace.RunPath(m.Run.ID)
	m.CreatedBy, err = s.NameOf(m.Run.CreatedBy)
	return m, err
}
