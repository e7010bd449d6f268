package vcs

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/outbound/githost"
)

// askAgainAfter is the time between two tries of what a host has refused, since a permission may be granted there unseen.
const askAgainAfter = time.Hour

// ownHook ends the address of a webhook that the server has made. One without it is a person's, and is left alone.
const ownHook = "?managed"

func refused(err error) bool {
	return errors.Is(err, githost.ErrRefused) || errors.Is(err, githost.ErrNotFound)
}

// keepWebhook gives a repository a webhook for as long as something follows it. Polling does without one.
func (l *look) keepWebhook(ctx context.Context) {
	r := l.repository
	if l.wanted() && r.WebhookProblem != "" && l.Now().Sub(r.WebhookTriedAt) < askAgainAfter {
		return
	}
	var err error
	switch {
	case l.wanted():
		err = l.putWebhook(ctx)
	case r.Webhook != "":
		if err = l.removeWebhook(ctx); err == nil || refused(err) {
			r.Webhook = ""
		}
	}
	if r.WebhookProblem, r.WebhookTriedAt = messageOf(err), (time.Time{}); refused(err) {
		r.WebhookTriedAt = l.Now()
	}
}

// hooks returns the repository's webhooks that lead to this connection, at whichever address the server had.
func (l *look) hooks(ctx context.Context) (own, byHand []githost.Hook, err error) {
	all, err := l.api.Webhooks(ctx)
	path := loamapi.WebhookPath(l.host.ID)
	for _, hook := range all {
		if strings.HasSuffix(hook.URL, path+ownHook) {
			own = append(own, hook)
		} else if hook.URL == l.Config.BaseURL+path {
			byHand = append(byHand, hook)
		}
	}
	return own, byHand, err
}

func (l *look) putWebhook(ctx context.Context) error {
	secret, err := l.host.WebhookSecret(ctx, trusted.ServiceOf(l.Service))
	if err != nil {
		return err
	}
	hook := githost.Hook{URL: l.Config.BaseURL + loamapi.WebhookPath(l.host.ID) + ownHook}
	wanted := l.Store.Digest(hook.URL + " " + secret)
	if l.repository.Webhook == wanted {
		return nil
	}
	own, byHand, err := l.hooks(ctx)
	if err != nil {
		return err
	}
	if len(own) > 0 {
		hook.ID = own[0].ID
	}
	if len(own) > 0 || len(byHand) == 0 {
		if err := l.api.PutWebhook(ctx, hook, secret); err != nil {
			return err
		}
	}
	l.repository.Webhook = wanted
	return nil
}

func (l *look) removeWebhook(ctx context.Context) error {
	own, _, err := l.hooks(ctx)
	for _, hook := range own {
		if err := l.api.DeleteWebhook(ctx, hook.ID); err != nil {
			return err
		}
	}
	return err
}
