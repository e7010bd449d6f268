package controltest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/format/archive"
	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/server/control"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

// Files are the texts in an archive, by their paths.
type Files map[string]string

// Upload packs files, and sends them to a signed link.
func (w *World) Upload(link string, files Files) error {
	w.t.Helper()
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := w.t.TempDir()
	require.NoError(w.t, os.CopyFS(dir, tree))
	var packed bytes.Buffer
	require.NoError(w.t, archive.Tar(&packed, dir, func(string) bool { return false }))
	return w.Send(link, &packed)
}

// Send uploads a body as it is.
func (w *World) Send(link string, body io.Reader) error {
	w.t.Helper()
	return control.UploadLinked(w.t.Context(), w.Service, w.Link(link).Caller, session.Upload{Reader: body})
}

// Workspace makes a workspace that has a configuration, and no run yet.
func (w *World) Workspace(name string, changes ...func(*workspaces.Draft)) *model.Workspace {
	w.t.Helper()
	named := func(draft *workspaces.Draft) { draft.Name = name }
	workspace := Get(w.Admin, func(s *session.Session) (*model.Workspace, error) {
		return workspaces.Create(s, Organization, nil, Change(append(changes, named)...))
	})
	w.Admin.Configure(workspace, model.ConfigurationSettings{})
	return w.Reread(workspace)
}

// Project makes a project, and returns its id.
func (w *World) Project(name string) string {
	w.t.Helper()
	return Get(w.Admin, func(s *session.Session) (*model.Project, error) {
		return orgs.CreateProject(s, Organization, Set(model.ProjectSettings{Name: name}))
	}).ID
}

// Edit changes a workspace's settings.
func (c Caller) Edit(workspace *model.Workspace, change func(*workspaces.Draft)) error {
	return c.Try(func(s *session.Session) error { return Err(workspaces.Update(s, workspace.ID, Change(change))) })
}

// Reread returns a workspace as it is now.
func (w *World) Reread(workspace *model.Workspace) *model.Workspace {
	w.t.Helper()
	return Read(w.Admin, workspaces.Get, workspace.ID)
}

// Configure uploads a configuration version, and returns its id.
func (c Caller) Configure(workspace *model.Workspace, settings model.ConfigurationSettings) string {
	c.world.t.Helper()
	var version *model.ConfigurationVersion
	var link string
	c.Do(func(s *session.Session) (err error) {
		version, link, err = runs.CreateConfiguration(s, workspace.ID, Set(settings))
		return err
	})
	require.NoError(c.world.t, c.world.Upload(link, Files{"main.tf": `resource "terraform_data" "a" {}`}))
	return version.ID
}

// StartRun creates a run of the current configuration, and returns its id.
func (c Caller) StartRun(workspace *model.Workspace, changes ...func(*model.RunSettings)) string {
	c.world.t.Helper()
	return Get(c, func(s *session.Session) (*model.Run, error) {
		return runs.Create(s, workspace.ID, "", Change(changes...))
	}).ID
}

// Approve approves a run's plan.
func (c Caller) Approve(runID string) error {
	return c.Try(func(s *session.Session) error { return runs.Approve(s, runID, "") })
}

// Run returns a run as it is now.
func (w *World) Run(id string) *model.Run {
	w.t.Helper()
	return Read(w.Admin, runs.Get, id)
}

// Lock takes a workspace's lock.
func (c Caller) Lock(workspace *model.Workspace) error {
	return c.Try(func(s *session.Session) error { return Err(runs.LockWorkspace(s, workspace.ID, "")) })
}

// PushState locks a workspace, writes a State to it and unlocks it, all in one request.
func (c Caller) PushState(workspace *model.Workspace, serial int64, resources ...string) error {
	draft := c.world.Draft(serial, State(serial, resources...))
	return c.Try(func(s *session.Session) error {
		if _, err := runs.LockWorkspace(s, workspace.ID, ""); err != nil {
			return err
		}
		if _, err := runs.CreateStateVersion(s, workspace.ID, draft); err != nil {
			return err
		}
		return Err(runs.UnlockWorkspace(s, workspace.ID))
	})
}

// Draft returns a state version that comes with its file.
func (w *World) Draft(serial int64, state string) runs.StateDraft {
	w.t.Helper()
	draft := runs.StateDraft{Serial: serial, MD5: tffile.Checksum([]byte(state))}
	require.NoError(w.t, draft.TakeState(w.t.Context(), w.Service, strings.NewReader(state)))
	return draft
}

// State returns a state file with resources of these names. All have one lineage.
func State(serial int64, resources ...string) string {
	blocks := make([]string, len(resources))
	for i, name := range resources {
		blocks[i] = fmt.Sprintf(`{"mode":"managed","type":"terraform_data","name":%q,"instances":[{"attributes":{"id":"1"}}]}`, name)
	}
	return fmt.Sprintf(`{"version":4,"serial":%d,"lineage":"one","outputs":{},"resources":[%s]}`, serial, strings.Join(blocks, ","))
}
