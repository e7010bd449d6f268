package registry_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/registry"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

var address = registry.Address{Organization: ct.Organization, Name: "network", Provider: "aws"}

func createVersion(caller ct.Caller, version string) (link string, err error) {
	err = caller.Try(func(s *session.Session) (err error) {
		_, link, err = registry.CreateVersion(s, address, ct.Set(model.ModuleVersionSettings{Version: version}))
		return err
	})
	return link, err
}

func TestPublishedVersionNeverChanges(t *testing.T) {
	w := ct.New(t)
	publisher, member := w.Team("publishers", model.OrganizationAccess{ManageModules: true}), w.Team("members", model.OrganizationAccess{})
	publisher.Do(func(s *session.Session) error {
		settings := model.RegistryModuleSettings{Name: address.Name, Provider: address.Provider}
		return ct.Err(registry.CreateModule(s, ct.Organization, ct.Set(settings)))
	})
	download := func(caller ct.Caller) error {
		return caller.Try(func(s *session.Session) error { return ct.Err(registry.Link(s, address, "1.0.0")) })
	}
	module := ct.Files{"main.tf": `variable "cidr" {}`}
	require.ErrorIs(t, ct.Err(createVersion(member, "1.0.0")), model.ErrNotFound)
	require.ErrorIs(t, ct.Err(createVersion(publisher, "latest")), model.ErrInvalid)

	link, err := createVersion(publisher, "v1.0.0")
	require.NoError(t, err)
	require.ErrorContains(t, w.Upload(link, ct.Files{"main.tf": "variable {"}), "cannot be read")
	require.ErrorIs(t, download(member), model.ErrNotFound)

	link, err = createVersion(publisher, "1.0.0")
	require.NoError(t, err, "a refused version is replaced")
	require.NoError(t, w.Upload(link, module))
	require.NoError(t, download(member))
	require.ErrorIs(t, download(w.OtherOrganization("rival")), model.ErrNotFound)

	require.ErrorIs(t, w.Upload(link, module), model.ErrConflict)
	require.ErrorIs(t, ct.Err(createVersion(publisher, "1.0.0")), model.ErrInvalid)

	w.Events()
	publisher.Do(func(s *session.Session) error { return registry.DeleteVersion(s, address, "1.0.0") })
	require.Equal(t, "network/aws 1.0.0", w.Events()[0].ResourceName)
	require.ErrorIs(t, download(member), model.ErrNotFound)
}
