package outbound

import (
	"context"
	"fmt"
	"time"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server/model"
)

// Message is a notice with all that its receiver is told.
type Message struct {
	model.Notice
	Notification *model.Notification
	Workspace    *model.Workspace
	Recipients   []*model.User
	// The rest is empty in a verification.
	Run       *model.Run
	RunURL    string
	CreatedBy string
	// Planned is nil until the run's plan has finished.
	Planned *loamapi.Changes
}

func (m Message) subject() string {
	return fmt.Sprintf("%s: %s/%s", m.Trigger.Headline(), m.Workspace.Organization, m.Workspace.Name)
}

func (m Message) text() string {
	if m.Run == nil {
		return fmt.Sprintf("Notification %q works.", m.Notification.Name)
	}
	if a := m.Assessment; a != nil && a.Succeeded {
		return fmt.Sprintf("Run %s found %d drifted resources and %d failed checks.", m.Run.ID, a.ResourcesDrifted, a.ChecksFailed)
	}
	if m.Planned != nil {
		return fmt.Sprintf("Run %s is %s. Its plan has %s.\n%.500s", m.Run.ID, m.Status, m.Planned, m.Run.Message)
	}
	return fmt.Sprintf("Run %s is %s.\n%.500s", m.Run.ID, m.Status, m.Run.Message)
}

// Notify posts a message to a webhook, and returns the HTTP status if it got one.
func (c *Client) Notify(ctx context.Context, m Message) (int, error) {
	n := m.Notification
	switch n.Destination {
	case model.DestinationSlack:
		return c.post(ctx, n.URL, slackPayload(m), "", "")
	case model.DestinationTeams:
		return c.post(ctx, n.URL, teamsPayload(m), "", "")
	}
	const signature = "X-TFE-Notification-Signature"
	if m.Assessment != nil {
		return c.post(ctx, n.URL, assessmentPayload(m), signature, n.Token)
	}
	return c.post(ctx, n.URL, genericPayload(m), signature, n.Token)
}

type assessmentNotice struct {
	PayloadVersion string        `json:"payload_version"`
	NotificationID string        `json:"notification_configuration_id"`
	Scope          string        `json:"trigger_scope"`
	Trigger        model.Trigger `json:"trigger"`
	Message        string        `json:"message"`
	Details        struct {
		Result        *model.AssessmentFigures `json:"new_assessment_result"`
		WorkspaceID   string                   `json:"workspace_id"`
		WorkspaceName string                   `json:"workspace_name"`
		Organization  string                   `json:"organization_name"`
	} `json:"details"`
}

func assessmentPayload(m Message) assessmentNotice {
	payload := assessmentNotice{
		PayloadVersion: "2", NotificationID: m.NotificationID, Scope: "assessment", Trigger: m.Trigger, Message: m.Trigger.Headline(),
	}
	d := &payload.Details
	d.Result = m.Assessment
	d.WorkspaceID = m.Workspace.ID
	d.WorkspaceName = m.Workspace.Name
	d.Organization = m.Workspace.Organization
	return payload
}

type generic struct {
	PayloadVersion int              `json:"payload_version"`
	NotificationID string           `json:"notification_configuration_id"`
	RunURL         string           `json:"run_url,omitempty"`
	RunID          string           `json:"run_id,omitempty"`
	RunMessage     string           `json:"run_message,omitempty"`
	RunCreatedAt   time.Time        `json:"run_created_at,omitzero"`
	RunCreatedBy   string           `json:"run_created_by,omitempty"`
	RunChanges     *loamapi.Changes `json:"run_changes,omitempty"`
	WorkspaceID    string           `json:"workspace_id"`
	WorkspaceName  string           `json:"workspace_name"`
	Organization   string           `json:"organization_name"`
	Notifications  []genericEvent   `json:"notifications"`
}

type genericEvent struct {
	Message      string          `json:"message"`
	Trigger      model.Trigger   `json:"trigger"`
	RunStatus    model.RunStatus `json:"run_status,omitempty"`
	RunUpdatedAt time.Time       `json:"run_updated_at"`
}

func genericPayload(m Message) generic {
	payload := generic{
		PayloadVersion: 1, NotificationID: m.NotificationID, RunURL: m.RunURL, RunID: m.RunID, RunCreatedBy: m.CreatedBy,
		WorkspaceID: m.Workspace.ID, WorkspaceName: m.Workspace.Name, Organization: m.Workspace.Organization,
		Notifications: []genericEvent{{Message: m.Trigger.Headline(), Trigger: m.Trigger, RunStatus: m.Status, RunUpdatedAt: m.At}},
	}
	if m.Run != nil {
		payload.RunMessage, payload.RunCreatedAt = m.Run.Message, m.Run.CreatedAt
		payload.RunChanges = m.Planned
	}
	return payload
}
