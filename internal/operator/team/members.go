package team

import (
	"context"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

func (p *pass) syncMembers(ctx context.Context) error {
	changes, err := p.memberChanges(ctx, p.status.ID)
	if err != nil {
		return err
	}
	return reconcile.Apply(ctx, changes)
}

// memberChanges go by memberships, which someone who has only been invited has too. Who leaves the team stays in the organization.
func (p *pass) memberChanges(ctx context.Context, teamID string) ([]reconcile.Change, error) {
	want := map[string]string{}
	for _, email := range p.spec.Members {
		want[strings.ToLower(email)] = email
	}
	have, err := p.TFE.TeamMembers.ListOrganizationMemberships(ctx, teamID)
	return reconcile.Set[string, *tfe.OrganizationMembership]{
		Noun: "member", Want: want, Have: have,
		Key: func(m *tfe.OrganizationMembership) string { return strings.ToLower(m.Email) },
		Create: func(ctx context.Context, _, email string) error {
			membership, err := p.TFE.FindMembership(ctx, p.Org, email)
			if tfeclient.NotFound(err) {
				// HCP Terraform invites nobody without a team.
				_, err = p.TFE.OrganizationMemberships.Create(ctx, p.Org, tfe.OrganizationMembershipCreateOptions{
					Email: &email, Teams: []*tfe.Team{{ID: teamID}},
				})
				return err
			}
			if err != nil {
				return err
			}
			return p.TFE.TeamMembers.Add(ctx, teamID, tfe.TeamMemberAddOptions{OrganizationMembershipIDs: []string{membership.ID}})
		},
		Delete: func(ctx context.Context, m *tfe.OrganizationMembership) error {
			return p.TFE.TeamMembers.Remove(ctx, teamID, tfe.TeamMemberRemoveOptions{OrganizationMembershipIDs: []string{m.ID}})
		},
	}.Changes(), err
}
