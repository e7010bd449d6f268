package policies_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/policies"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestRefusedUploadLeavesTheEarlierFiles(t *testing.T) {
	w := ct.New(t)
	set := newSet(w, false)
	good, bad := newVersion(w, set), newVersion(w, set)
	require.NoError(t, w.Upload(good.UploadLink, rego))
	require.ErrorIs(t, w.Upload(good.UploadLink, rego), model.ErrConflict)

	require.ErrorIs(t, w.Send(bad.UploadLink, strings.NewReader("no archive")), model.ErrInvalid)
	require.Equal(t, model.PolicyVersionErrored, ct.Read(w.Admin, policies.GetVersion, bad.ID).Status)
	require.Equal(t, good.ID, ct.Read(w.Admin, policies.Set, set.ID).CurrentVersionID)
}
