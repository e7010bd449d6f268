package control

import (
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// StackConfiguration is a Stack's configuration with the version that holds its files.
type StackConfiguration struct {
	*model.StackConfiguration
	Version *model.ConfigurationVersion
}

// StackConfigurationDraft is a Stack's configuration as a client asks for it.
type StackConfigurationDraft struct {
	model.StackConfigurationSettings
	Speculative bool `json:"speculative"`
}

func (s *Session) stackConfiguration(id string, need model.Permissions) (*StackConfiguration, error) {
	c, err := store.StackConfigurations.Get(s.tx, id)
	if err != nil {
		return nil, err
	}
	if _, err := s.stack(c.StackID, need); err != nil {
		return nil, err
	}
	version, err := store.Configurations.Get(s.tx, id)
	if err == nil && version.Status == model.ConfigurationErrored {
		c.Status, c.Diagnostics = model.StackConfigurationFailed, []model.StackDiagnostic{{Severity: "error", Summary: "The upload was refused", Detail: version.Error}}
	}
	return &StackConfiguration{c, version}, err
}

// StackConfiguration returns one of a Stack's configurations.
func (s *Session) StackConfiguration(id string) (*StackConfiguration, error) {
	return s.stackConfiguration(id, model.ReadRuns)
}

// StackConfigurations lists a Stack's configurations, newest first.
func (s *Session) StackConfigurations(stackID string, page model.Page) (list model.List[StackConfiguration], err error) {
	if _, err := s.Stack(stackID); err != nil {
		return list, err
	}
	found, err := s.tx.ListStackConfigurations(stackID, page)
	if err != nil {
		return list, err
	}
	return convertList(found, func(c *model.StackConfiguration) (*StackConfiguration, error) { return s.StackConfiguration(c.ID) })
}

// StackUploadLink returns where a configuration's files go, to the one who created it.
func (s *Session) StackUploadLink(id string) (string, error) {
	c, err := s.stackConfiguration(id, model.PlanRuns)
	switch {
	case err != nil:
		return "", err
	case c.Version.CreatedBy != s.actorID():
		return "", store.StackConfigurations.NotFound()
	case c.Version.Status == model.ConfigurationUploaded:
		return "", model.Conflict("configuration %s already has its files", id)
	}
	return s.sign(linkUploadConfiguration, id), nil
}

// CreateStackConfiguration makes a configuration that waits for an upload or, with reuse, runs files that the Stack has.
// Those are the latest upload's for deployments that it selects by name, and otherwise, as for any destroy, each deployment's own.
func (s *Session) CreateStackConfiguration(stackID string, reuse bool, edit Edit[StackConfigurationDraft]) (*StackConfiguration, error) {
	stack, err := s.stack(stackID, model.PlanRuns)
	if err != nil {
		return nil, err
	}
	var draft StackConfigurationDraft
	if err := edit(&draft); err != nil {
		return nil, err
	}
	// Any other configuration takes the place of what waits for approval, and may approve itself by its rules.
	if !draft.Speculative && !s.Can(stack.Scope()).Has(model.ApplyRuns) {
		return nil, model.Invalid("speculative", "without the permission to apply, a Stack's configuration must be speculative")
	}
	if !reuse {
		version := s.newConfiguration(stack)
		version.Speculative = draft.Speculative
		if err := s.insertConfiguration(stack, version, draft.StackConfigurationSettings); err != nil {
			return nil, err
		}
		return s.StackConfiguration(version.ID)
	}
	record, err := store.Stacks.Get(s.tx, stack.ID)
	if err != nil {
		return nil, err
	}
	if record.LatestUploadID == "" {
		return nil, model.Invalid("", "the Stack has no configuration to reuse; upload one first")
	}
	again := reusedFiles{StackConfigurationDraft: draft, filesID: record.LatestUploadID}
	again.repeats = draft.DestroyAll || len(draft.SelectedDeployments) == 0
	return s.reuseFiles(stack, again)
}

// reusedFiles asks for a configuration that shares the files of an earlier one.
type reusedFiles struct {
	StackConfigurationDraft
	filesID string
	// repeats gives those files to no deployment that they were not meant for.
	repeats         bool
	changedUpstream string
}

func (s *Session) reuseFiles(stack *model.Workspace, reused reusedFiles) (*StackConfiguration, error) {
	earlier, err := store.Configurations.Get(s.tx, reused.filesID)
	if err != nil {
		return nil, err
	}
	version := s.newConfiguration(stack)
	version.Speculative = reused.Speculative
	version.Status, version.BlobID, version.Commit = earlier.Status, earlier.BlobID, earlier.Commit
	if err := s.insertConfiguration(stack, version, reused.StackConfigurationSettings); err != nil {
		return nil, err
	}
	c, err := s.StackConfiguration(version.ID)
	if err != nil {
		return nil, err
	}
	if reused.repeats {
		c.RepeatsID, c.ChangedUpstream = reused.filesID, reused.changedUpstream
	}
	return c, s.handToDriver(stack, c, false)
}

// insertConfiguration stores a configuration version, with what a Stack's has besides.
func (s *Session) insertConfiguration(w *model.Workspace, version *model.ConfigurationVersion, settings model.StackConfigurationSettings) error {
	if err := store.Configurations.Insert(s.tx, version); err != nil || !w.IsStack() {
		return err
	}
	return store.StackConfigurations.Insert(s.tx, &model.StackConfiguration{
		ID: version.ID, StackID: w.ID, StackConfigurationSettings: settings, Status: model.StackConfigurationPending, UpdatedAt: s.now,
	})
}

// queueStackConfiguration takes a configuration whose own files have arrived.
func (s *Session) queueStackConfiguration(w *model.Workspace, version *model.ConfigurationVersion) error {
	c, err := store.StackConfigurations.Get(s.tx, version.ID)
	if err != nil {
		return err
	}
	return s.handToDriver(w, &StackConfiguration{c, version}, true)
}

func (s *Session) handToDriver(w *model.Workspace, c *StackConfiguration, isUpload bool) error {
	c.Status, c.UpdatedAt = model.StackConfigurationQueued, s.now
	c.Sequence, c.Directory = w.NextSequence(), w.Directory()
	if err := store.StackConfigurations.Update(s.tx, c.StackConfiguration); err != nil {
		return err
	}
	return s.changeStack(w, func(stack *model.Stack) {
		if c.Version.Speculative {
			return
		}
		stack.LatestConfigurationID = c.ID
		if isUpload {
			stack.LatestUploadID = c.ID
		}
	})
}

// changeStack saves a Stack after a change that its driver and its watchers should see.
func (s *Session) changeStack(w *model.Workspace, change func(*model.Stack)) error {
	stack, err := store.Stacks.Get(s.tx, w.ID)
	if err != nil {
		return err
	}
	if stack.Version++; change != nil {
		change(stack)
	}
	s.notify(model.Change{Kind: model.ChangedStackWork, ID: w.ID})
	if err := store.Stacks.Update(s.tx, stack); err != nil {
		return err
	}
	return s.touch(w)
}
