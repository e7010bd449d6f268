// Package hcp copies an organization from any server with the TFE API into loam's, and rebinds a cluster's objects.
//
// It only reads the source, and only adds to the destination, so it can be run again at any time.
package hcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	tfe "github.com/hashicorp/go-tfe"
	"k8s.io/client-go/rest"

	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// neverCopied is true of every organization, whatever it holds.
const neverCopied = "runs and their logs; users, teams and their access; API and agent tokens; SSH keys; connections to Git providers; " +
	"run tasks; policies; the registry; Stacks; the organization's settings; and the dates and authors of state versions"

// Options say what to copy, and where.
type Options struct {
	Organization string
	Source       *tfeclient.Client
	// SourceAddress marks the workspaces that the copy makes.
	SourceAddress string
	Destination   *tfeclient.Client
	// Cluster is nil to leave every cluster alone.
	Cluster  *rest.Config
	Progress io.Writer
}

// Copy is what there is to copy, and after Run, how it went.
type Copy struct {
	Projects     []*Item `json:"projects"`
	AgentPools   []*Item `json:"agentPools"`
	VariableSets []*Item `json:"variableSets"`
	Workspaces   []*Item `json:"workspaces"`
	// Objects are those of the cluster to rebind, and TokenSecrets the Secrets from which they take their tokens.
	Objects      []string `json:"objects"`
	TokenSecrets []string `json:"tokenSecrets"`
	// Sensitive lists the values that cannot be read, and that the destination lacks.
	Sensitive []Sensitive `json:"sensitive"`
	NotCopied []string    `json:"notCopied"`
	// Locked names the workspaces that stay locked for want of a sensitive value.
	Locked []string `json:"locked"`
	// Problems make Run refuse.
	Problems []string `json:"problems"`

	options    Options
	from, to   *tfeclient.Client
	org        *tfe.Organization
	projects   []*project
	sets       []*variableSet
	workspaces []*workspace
	cluster    *cluster
	// ids has every ID of the source, with the destination's once that is known.
	ids map[string]string
}

// Item is one thing to copy.
type Item struct {
	Name     string `json:"name"`
	SourceID string `json:"sourceID"`
	// ID is the destination's. It is empty until the copy exists.
	ID            string `json:"id"`
	Variables     int    `json:"variables,omitempty"`
	StateVersions int    `json:"stateVersions,omitempty"`
	// StateSHA256 is the checksum of the source's current state, once its copy has been read back.
	StateSHA256 string `json:"stateSHA256,omitempty"`
}

// Prepare only reads.
func Prepare(ctx context.Context, options Options) (*Copy, error) {
	c := &Copy{options: options, from: options.Source, to: options.Destination, ids: map[string]string{}, NotCopied: []string{neverCopied}}
	if !c.to.IsLoam() {
		return nil, errors.New("the server at TFE_ADDRESS is not loam's")
	}
	var err error
	if c.org, err = c.from.Organizations.Read(ctx, options.Organization); err != nil {
		return nil, fmt.Errorf("reading organization %q at %s: %s", options.Organization, options.SourceAddress, tfeclient.Describe(err))
	}
	for _, survey := range []func(context.Context) error{c.surveyProjects, c.surveyPools, c.surveySets, c.surveyWorkspaces, c.surveyCluster} {
		if err := survey(ctx); err != nil {
			return nil, errors.New(tfeclient.Describe(err))
		}
	}
	c.listSensitive()
	return c, nil
}

// Run copies, and then rebinds.
func (c *Copy) Run(ctx context.Context) error {
	if len(c.Problems) > 0 {
		return errors.New("nothing was changed: put the problems above right, and run the command again")
	}
	for _, step := range []func(context.Context) error{
		c.copyOrganization, c.pauseObjects, c.copyProjects, c.copyPools, c.copyWorkspaces, c.copySets, c.linkWorkspaces,
		c.checkSource, c.unlockWorkspaces, c.rebindObjects,
	} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("%s\nThe same command goes on from here", tfeclient.Describe(err))
		}
	}
	return nil
}

func (c *Copy) item(list *[]*Item, name, sourceID string) *Item {
	item := &Item{Name: name, SourceID: sourceID}
	*list, c.ids[sourceID] = append(*list, item), ""
	return item
}

func (c *Copy) bind(item *Item, id string) { item.ID, c.ids[item.SourceID] = id, id }

func (c *Copy) leaveOut(format string, args ...any) {
	c.NotCopied = append(c.NotCopied, fmt.Sprintf(format, args...))
}

func (c *Copy) problem(format string, args ...any) {
	c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
}

func (c *Copy) copyOrganization(ctx context.Context) error {
	org, err := tfeclient.OrNone(c.to.Organizations.Read(ctx, c.org.Name))
	if org == nil && err == nil {
		_, err = c.to.Organizations.Create(ctx, tfe.OrganizationCreateOptions{
			Name: &c.org.Name, Email: new(cmp.Or(c.org.Email, "owners@example.invalid")),
		})
	}
	if err != nil {
		return fmt.Errorf("making organization %q, which takes the administrator's token: %w", c.org.Name, err)
	}
	return nil
}
