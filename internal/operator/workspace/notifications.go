package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"strings"

	tfe "github.com/hashicorp/go-tfe"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// unknownTokens stands in the status for the tokens of an adopted workspace, which must be written once.
const unknownTokens = "unknown"

type notification struct {
	v1alpha2.Notification
	users []*tfe.User
	// secrets are the UIDs of the Secrets that its URL and its token came from.
	secrets []types.UID
}

// resolveNotifications reads what comes from Secrets. Its errors do not quote it.
func (p *pass) resolveNotifications(ctx context.Context) error {
	p.notifications = nil
	for i, spec := range p.spec.Notifications {
		n := notification{Notification: spec}
		if err := n.read(ctx, p.Pass, n.TokenFrom, &n.Token); err != nil {
			return fmt.Errorf("spec.notifications[%d].tokenFrom: %w", i, err)
		}
		if err := n.read(ctx, p.Pass, n.URLFrom, &n.URL); err != nil {
			return fmt.Errorf("spec.notifications[%d].urlFrom: %w", i, err)
		}
		if address, err := url.Parse(n.URL); n.URLFrom != nil && (err != nil || address.Host == "") {
			return reconcile.Stall(reconcile.ReasonInvalidSpec, "spec.notifications[%d].urlFrom: the value is not a URL", i)
		}
		p.notifications = append(p.notifications, n)
	}
	return nil
}

func (n *notification) read(ctx context.Context, p *reconcile.Pass, from *v1alpha2.SecretSource, into *string) error {
	if from == nil {
		return nil
	}
	value, uid, err := p.SecretValue(ctx, from.SecretKeyRef)
	if err == nil && value == "" {
		return reconcile.Stall(reconcile.ReasonMissingInput, "key %q of Secret %q is empty", from.SecretKeyRef.Key, from.SecretKeyRef.Name)
	}
	*into, n.secrets = value, append(n.secrets, uid)
	return err
}

// withheld keeps what came from a Secret out of a server's complaint about it.
func (n notification) withheld(err error) error {
	if len(n.secrets) == 0 || !tfeclient.Invalid(err) {
		return err
	}
	complaint := tfeclient.Describe(err)
	for _, secret := range []string{n.URL, n.Token} {
		if secret != "" {
			complaint = strings.ReplaceAll(complaint, secret, "(from the Secret)")
		}
	}
	return reconcile.Stall(reconcile.ReasonRejected, "%s", complaint)
}

func (p *pass) notificationChanges(ctx context.Context) ([]reconcile.Change, error) {
	want := map[string]notification{}
	for i, n := range p.notifications {
		for _, email := range n.EmailUsers {
			member, err := p.TFE.FindMembership(ctx, p.Org, email)
			if err != nil {
				return nil, fmt.Errorf("spec.notifications[%d] (%s): %w", i, n.Name, err)
			}
			n.users = append(n.users, &tfe.User{ID: member.User.ID})
		}
		want[n.Name] = n
	}
	have, err := list(ctx, p, len(want), p.TFE.WorkspaceNotifications)
	// A status without the hash comes from the HCP Terraform Operator, which wrote these same tokens.
	tokens := tokensID(p.notifications)
	tokensInPlace := p.status.NotificationTokensID == "" || p.status.NotificationTokensID == tokens
	return append(reconcile.Set[notification, *tfe.NotificationConfiguration]{
		Noun: "notification", Want: want, Have: have,
		Key: func(c *tfe.NotificationConfiguration) string { return c.Name },
		Equal: func(n notification, c *tfe.NotificationConfiguration) bool {
			return n.matches(c) && (n.Token == "" || tokensInPlace)
		},
		Create: p.createNotification,
		Update: p.updateNotification,
		Delete: p.deleteNotification,
	}.Changes(), reconcile.Change{Apply: func(context.Context) error {
		p.status.NotificationTokensID = tokens
		return nil
	}}), err
}

// tokensID changes with what cannot be read back, and with what comes from a Secret. Whoever can read the status can read
// the tokens in the spec. Whoever cannot read a Secret does not know its UID either, and so cannot test guesses.
func tokensID(notifications []notification) string {
	hash, found := sha256.New(), false
	for _, n := range notifications {
		if len(n.secrets) > 0 {
			found = true
			fmt.Fprintf(hash, "%q %q\n", n.secrets, n.URL)
		}
		if n.Token != "" {
			found = true
			fmt.Fprintf(hash, "%q %q\n", n.Name, n.Token)
		}
	}
	if !found {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

func (n notification) matches(c *tfe.NotificationConfiguration) bool {
	return n.Type == string(c.DestinationType) && ptr.Deref(n.Enabled, true) == c.Enabled && n.URL == c.URL &&
		sets.New(n.Triggers...).Equal(sets.New(c.Triggers...)) &&
		sets.New(n.EmailAddresses...).Equal(sets.New(c.EmailAddresses...)) &&
		userIDs(n.users).Equal(userIDs(c.EmailUsers))
}

func userIDs(users []*tfe.User) sets.Set[string] {
	ids := sets.New[string]()
	for _, user := range users {
		ids.Insert(user.ID)
	}
	return ids
}

func (n notification) options() tfe.NotificationConfigurationUpdateOptions {
	o := tfe.NotificationConfigurationUpdateOptions{
		Name: &n.Name, Enabled: new(ptr.Deref(n.Enabled, true)), Triggers: []tfe.NotificationTriggerType{},
		EmailAddresses: n.EmailAddresses, EmailUsers: n.users,
	}
	for _, trigger := range n.Triggers {
		o.Triggers = append(o.Triggers, tfe.NotificationTriggerType(trigger))
	}
	if n.URL != "" {
		o.URL = &n.URL
	}
	if n.Token != "" {
		o.Token = &n.Token
	}
	return o
}

func (p *pass) createNotification(ctx context.Context, _ string, n notification) error {
	o := n.options()
	_, err := p.TFE.NotificationConfigurations.Create(ctx, p.remote.ID, tfe.NotificationConfigurationCreateOptions{
		DestinationType: new(tfe.NotificationDestinationType(n.Type)),
		Name:            o.Name, Enabled: o.Enabled, Token: o.Token, URL: o.URL, Triggers: o.Triggers, EmailAddresses: o.EmailAddresses,
		EmailUsers: o.EmailUsers,
	})
	return n.withheld(err)
}

func (p *pass) updateNotification(ctx context.Context, n notification, c *tfe.NotificationConfiguration) error {
	// An update can neither change the type nor empty a list of recipients.
	if n.Type != string(c.DestinationType) || (len(n.users) == 0 && len(c.EmailUsers) > 0) ||
		(len(n.EmailAddresses) == 0 && len(c.EmailAddresses) > 0) {
		if err := p.deleteNotification(ctx, c); err != nil {
			return err
		}
		return p.createNotification(ctx, n.Name, n)
	}
	_, err := p.TFE.NotificationConfigurations.Update(ctx, c.ID, n.options())
	return n.withheld(err)
}

func (p *pass) deleteNotification(ctx context.Context, c *tfe.NotificationConfiguration) error {
	return p.TFE.NotificationConfigurations.Delete(ctx, c.ID)
}
