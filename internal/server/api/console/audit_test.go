package console

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/model"
)

func TestAuditPageShowsTheWorkspaceAndTheDetail(t *testing.T) {
	event := &model.AuditEvent{
		Action: "create", AuditSubject: model.AuditSubject{ResourceType: "claim"}, WorkspaceName: "web", Detail: "held by <team-a>",
	}
	data := view{frame: frame{Account: &model.User{}}, Data: cut(requestOf(""), pageSize, []*model.AuditEvent{event})}
	var page strings.Builder
	require.NoError(t, pages()["audit"].ExecuteTemplate(&page, "content", data))
	require.Contains(t, page.String(), "in</span> web")
	require.Contains(t, page.String(), "held by &lt;team-a&gt;")
}
