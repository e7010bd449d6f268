package team

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

const (
	// tokenMark begins the description of each token that a Team has made. The time by the operator's clock follows.
	tokenMark = "Kept by a loam Team since "
	// overlap is how long a token goes on working after the Secret has got the next. A Pod's volume takes a minute or two.
	overlap = 30 * time.Minute
	// mostOverlapping bounds what it costs when somebody deletes the Secret again and again.
	mostOverlapping = 4
)

// token is one that a Team has made. The server's list is the record of them, since the team's people can edit the Secret.
type token struct {
	*tfe.TeamToken
	made time.Time
}

// due leaves the token half of its life for an operator that is down.
func (t token) due(every time.Duration) time.Time {
	if !t.ExpiredAt.IsZero() {
		every = min(every, t.ExpiredAt.Sub(t.made)/2)
	}
	return t.made.Add(every)
}

// tokens returns the newest first.
func (p *pass) tokens(ctx context.Context) (own []token, err error) {
	all, err := tfeclient.AllOf(ctx, p.TFE.TeamTokens.List, p.Org, tfe.TeamTokenListOptions{Query: p.object.TeamName()})
	for _, t := range all {
		rest, marked := strings.CutPrefix(ptr.Deref(t.Description, ""), tokenMark)
		stamp, _, _ := strings.Cut(rest, " ")
		if made, err := time.Parse(time.RFC3339, stamp); marked && err == nil && t.Team != nil && t.Team.ID == p.status.ID {
			own = append(own, token{t, made})
		}
	}
	slices.SortFunc(own, func(a, b token) int { return b.made.Compare(a.made) })
	if tfeclient.NotFound(err) {
		return nil, fmt.Errorf("spec.tokenSecret needs the token of an owner of the organization: %w", err)
	}
	return own, err
}

func (p *pass) syncToken(ctx context.Context) error {
	wanted := p.spec.TokenSecret
	if wanted == nil && p.status.TokenSecret == nil {
		return nil
	}
	tokens, err := p.tokens(ctx)
	if err != nil {
		return err
	}
	if wanted == nil {
		if err := p.revoke(ctx, tokens); err != nil {
			return err
		}
		return p.deleteSecret(ctx)
	}
	secret, err := p.claimSecret(ctx)
	if err != nil {
		return err
	}

	var current token
	if at := slices.IndexFunc(tokens, func(t token) bool { return holds(secret, t.ID) }); at >= 0 {
		current = tokens[at]
	}
	if current.TeamToken == nil || !p.Now().Before(current.due(wanted.RotateEvery.Duration)) {
		if current, err = p.issue(ctx, secret); err != nil {
			return err
		}
	}
	due := current.due(wanted.RotateEvery.Duration)
	p.status.NextRotation = new(metav1.NewTime(due).Rfc3339Copy())
	p.After(due.Sub(p.Now()))

	others := slices.DeleteFunc(tokens, func(t token) bool { return t.ID == current.ID })
	if left := current.made.Add(overlap).Sub(p.Now()); left > 0 && len(others) > 0 {
		p.After(left)
		others = others[min(len(others), mostOverlapping):]
	}
	return p.revoke(ctx, others)
}

// issue makes a token and puts it into the Secret. One that may or may not have got there is left to the next pass.
func (p *pass) issue(ctx context.Context, secret *corev1.Secret) (token, error) {
	now := p.Now().UTC().Truncate(time.Second)
	created, err := p.TFE.TeamTokens.CreateWithOptions(ctx, p.status.ID, tfe.TeamTokenCreateOptions{
		Description: new(fmt.Sprintf("%s%s (%.6s)", tokenMark, now.Format(time.RFC3339), rand.Text())),
		ExpiredAt:   new(now.Add(2 * p.spec.TokenSecret.RotateEvery.Duration)),
	})
	if err != nil {
		return token{}, fmt.Errorf("creating a token: %w", err)
	}
	put(secret, created)
	if err := p.Write(ctx, secret); err != nil {
		if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsNotFound(err) {
			err = errors.Join(err, p.revoke(ctx, []token{{TeamToken: created}}))
		}
		return token{}, fmt.Errorf("writing Secret %s/%s: %w", secret.Namespace, secret.Name, err)
	}
	p.Event("TokenCreated", "Put token %s into Secret %s/%s", created.ID, secret.Namespace, secret.Name)
	return token{created, now}, nil
}

func (p *pass) revoke(ctx context.Context, tokens []token) error {
	for _, t := range tokens {
		if err := p.TFE.TeamTokens.DeleteByID(ctx, t.ID); err != nil && !tfeclient.NotFound(err) {
			return fmt.Errorf("revoking token %s: %w", t.ID, err)
		}
		p.Event("TokenRevoked", "Revoked token %s", t.ID)
	}
	return nil
}
