package signing

import (
	"fmt"
	"strings"
	"time"
)

// Owner is where a workspace or a Stack belongs. All claims have HCP Terraform's names.
type Owner struct {
	ProjectID        string `json:"terraform_project_id"`
	ProjectName      string `json:"terraform_project_name"`
	OrganizationID   string `json:"terraform_organization_id"`
	OrganizationName string `json:"terraform_organization_name"`
}

// subject is how every subject begins.
func (o Owner) subject() (string, error) {
	if strings.Contains(o.ProjectName, ":") {
		// Such a subject could match the trust policy of another project.
		return "", fmt.Errorf("the name of project %q has a colon, which cannot be in a token's subject", o.ProjectName)
	}
	return fmt.Sprintf("organization:%s:project:%s", o.OrganizationName, o.ProjectName), nil
}

// StackClaims say which plan or apply of which deployment a token is for.
type StackClaims struct {
	Operation  string `json:"terraform_operation"`
	PlanID     string `json:"terraform_plan_id"`
	Deployment string `json:"terraform_stack_deployment_name"`
	StackID    string `json:"terraform_stack_id"`
	StackName  string `json:"terraform_stack_name"`
	Owner
}

const maxStackSubject = 127

// MintForStack returns a new identity token for a deployment.
func (k Key) MintForStack(issuer string, audience []string, c StackClaims, now time.Time) (string, error) {
	subject, err := c.subject()
	if err != nil {
		return "", err
	}
	subject += fmt.Sprintf(":stack:%s:deployment:%s:operation:%s", c.StackName, c.Deployment, c.Operation)
	if len(subject)-len(c.Operation)+len("apply") > maxStackSubject {
		return "", fmt.Errorf("the subject %q would be longer than %d characters; shorten one of its names", subject, maxStackSubject)
	}
	return k.mint(issuer, subject, audience, c, now)
}

// RunClaims say which plan or apply of which workspace a token is for.
type RunClaims struct {
	Phase         string `json:"terraform_run_phase"`
	RunID         string `json:"terraform_run_id"`
	WorkspaceID   string `json:"terraform_workspace_id"`
	WorkspaceName string `json:"terraform_workspace_name"`
	// FullWorkspace is the subject without the phase. MintForRun fills it in.
	FullWorkspace string `json:"terraform_full_workspace"`
	Owner
}

// MintForRun returns a new identity token for a workspace's run.
func (k Key) MintForRun(issuer, audience string, c RunClaims, now time.Time) (string, error) {
	owner, err := c.subject()
	if err != nil {
		return "", err
	}
	c.FullWorkspace = owner + ":workspace:" + c.WorkspaceName
	return k.mint(issuer, c.FullWorkspace+":run_phase:"+c.Phase, []string{audience}, c, now)
}
