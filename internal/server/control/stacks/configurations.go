package stacks

import (
	"strings"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// Configuration is a Stack's configuration with the version that holds its files.
type Configuration struct {
	*model.StackConfiguration
	Version *model.ConfigurationVersion
}

// ConfigurationDraft is a Stack's configuration as a client asks for it.
type ConfigurationDraft struct {
	model.StackConfigurationSettings
	Speculative bool `json:"speculative"`
}

func loadConfiguration(s *session.Session, id string, need model.Permissions) (*Configuration, error) {
	c, err := store.StackConfigurations.Get(s.Tx, id)
	if err != nil {
		return nil, err
	}
	if _, err := s.Stack(c.StackID, need); err != nil {
		return nil, err
	}
	version, err := store.Configurations.Get(s.Tx, id)
	if err == nil && version.Status == model.ConfigurationErrored {
		c.Status = model.StackConfigurationFailed
		c.Diagnostics = []model.StackDiagnostic{{Severity: "error", Summary: "The upload was refused", Detail: version.Error}}
	}
	return &Configuration{c, version}, err
}

// GetConfiguration returns one of a Stack's configurations.
func GetConfiguration(s *session.Session, id string) (*Configuration, error) {
	return loadConfiguration(s, id, model.ReadRuns)
}

// Configurations lists a Stack's configurations, newest first.
func Configurations(s *session.Session, stackID string, page model.Page) (list model.List[Configuration], err error) {
	if _, err := Get(s, stackID); err != nil {
		return list, err
	}
	found, err := s.Tx.ListStackConfigurations(stackID, page)
	if err != nil {
		return list, err
	}
	return session.ConvertList(found, func(c *model.StackConfiguration) (*Configuration, error) { return GetConfiguration(s, c.ID) })
}

// UploadLink returns where a configuration's files go, to the one who created it.
func UploadLink(s *session.Session, id string) (string, error) {
	c, err := loadConfiguration(s, id, model.PlanRuns)
	switch {
	case err != nil:
		return "", err
	case c.Version.CreatedBy != s.ActorID():
		return "", store.StackConfigurations.NotFound()
	case c.Version.Status == model.ConfigurationUploaded:
		return "", model.Conflict("configuration %s already has its files", id)
	}
	return s.Sign(session.LinkUploadConfiguration, id), nil
}

// CreateConfiguration makes a configuration that waits for an upload or, with reuse, runs files that the Stack has.
// Those are the latest upload's for deployments that it selects by name, and otherwise, as for any destroy, each deployment's own.
func CreateConfiguration(s *session.Session, stackID string, reuse bool, edit session.Edit[ConfigurationDraft]) (*Configuration, error) {
	stack, err := s.Stack(stackID, model.PlanRuns)
	if err != nil {
		return nil, err
	}
	var draft ConfigurationDraft
	if err := edit(&draft); err != nil {
		return nil, err
	}
	// Any other configuration takes the place of what waits for approval, and may approve itself by its rules.
	if !draft.Speculative && !s.Can(stack.Scope()).Has(model.ApplyRuns) {
		return nil, model.Invalid("speculative", "without the permission to apply, a Stack's configuration must be speculative")
	}
	if !reuse {
		version := runs.NewConfiguration(trusted.Of(s), stack)
		version.Speculative = draft.Speculative
		if err := InsertConfiguration(trusted.Of(s), stack, version, draft.StackConfigurationSettings); err != nil {
			return nil, err
		}
		return GetConfiguration(s, version.ID)
	}
	record, err := store.Stacks.Get(s.Tx, stack.ID)
	if err != nil {
		return nil, err
	}
	if record.LatestUploadID == "" {
		return nil, model.Invalid("", "the Stack has no configuration to reuse; upload one first")
	}
	again := reusedFiles{ConfigurationDraft: draft, filesID: record.LatestUploadID}
	again.repeats = draft.DestroyAll || len(draft.SelectedDeployments) == 0
	return reuseFiles(s, stack, again)
}

// reusedFiles asks for a configuration that shares the files of an earlier one.
type reusedFiles struct {
	ConfigurationDraft
	filesID string
	// repeats gives those files to no deployment that they were not meant for.
	repeats         bool
	changedUpstream string
}

func reuseFiles(s *session.Session, stack *model.Workspace, reused reusedFiles) (*Configuration, error) {
	earlier, err := store.Configurations.Get(s.Tx, reused.filesID)
	if err != nil {
		return nil, err
	}
	if earlier.Status == model.ConfigurationArchived {
		return nil, model.Conflict("the files of speculative configuration %s have been removed; upload them again", earlier.ID)
	}
	version := runs.NewConfiguration(trusted.Of(s), stack)
	version.Speculative = reused.Speculative
	version.Status = earlier.Status
	version.BlobID = earlier.BlobID
	version.Commit = earlier.Commit
	if err := InsertConfiguration(trusted.Of(s), stack, version, reused.StackConfigurationSettings); err != nil {
		return nil, err
	}
	c, err := GetConfiguration(s, version.ID)
	if err != nil {
		return nil, err
	}
	if reused.repeats {
		c.RepeatsID, c.ChangedUpstream = reused.filesID, reused.changedUpstream
	}
	return c, handToDriver(s, stack, c, false)
}

// InsertConfiguration stores a configuration version, with what a Stack's has besides.
func InsertConfiguration(
	s trusted.Session, w *model.Workspace, version *model.ConfigurationVersion, settings model.StackConfigurationSettings,
) error {
	if err := session.Insert(s.Session, store.Configurations, version, describeRequest(settings)...); err != nil || !w.IsStack() {
		return err
	}
	return store.StackConfigurations.Insert(s.Tx, &model.StackConfiguration{
		ID: version.ID, StackID: w.ID, StackConfigurationSettings: settings, Status: model.StackConfigurationPending, UpdatedAt: s.Now,
	})
}

// describeRequest words a configuration for the audit trail. A destroy that it approves in advance leaves no other entry.
func describeRequest(settings model.StackConfigurationSettings) (details []string) {
	if len(settings.SelectedDeployments) > 0 {
		details = append(details, "only for "+strings.Join(settings.SelectedDeployments, ", "))
	}
	if settings.DestroyAll {
		details = append(details, "a destroy")
	}
	if settings.AutoApproveDestroy {
		details = append(details, "approves its destroys in advance")
	}
	return details
}

func handToDriver(s *session.Session, w *model.Workspace, c *Configuration, isUpload bool) error {
	c.Status, c.UpdatedAt = model.StackConfigurationQueued, s.Now
	c.Sequence, c.Directory = w.NextSequence(), w.Directory()
	if err := store.StackConfigurations.Update(s.Tx, c.StackConfiguration); err != nil {
		return err
	}
	return changeStack(s, w, func(stack *model.Stack) {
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
func changeStack(s *session.Session, w *model.Workspace, change func(*model.Stack)) error {
	stack, err := store.Stacks.Get(s.Tx, w.ID)
	if err != nil {
		return err
	}
	stack.Version++
	if change != nil {
		change(stack)
	}
	s.Notify(model.Change{Kind: model.ChangedStackWork, ID: w.ID})
	if err := store.Stacks.Update(s.Tx, stack); err != nil {
		return err
	}
	if err := s.StackChanged(w); err != nil {
		return err
	}
	return s.Touch(w)
}
