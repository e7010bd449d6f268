package tfeapi

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/model"
)

func TestAuditEventShowsItsWorkspaceAndDetail(t *testing.T) {
	shown, err := json.Marshal(auditEventOf(&model.AuditEvent{
		Action: "create", TokenID: "at-1", WorkspaceName: "web", Detail: "team ops gets write on workspace web",
		AuditSubject: model.AuditSubject{ResourceType: "grant", ResourceID: "tws-1", WorkspaceID: "ws-1"},
	}).Resource)
	require.NoError(t, err)
	require.JSONEq(t, `{"id": "tws-1", "type": "grant", "action": "create", "meta": {
		"workspace_id": "ws-1", "workspace_name": "web", "detail": "team ops gets write on workspace web", "token_id": "at-1"
	}}`, string(shown))
}
