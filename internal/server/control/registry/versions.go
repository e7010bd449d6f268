package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
	"github.com/loam-iac/loam/internal/stack/config"
)

// Versions lists the versions, the highest first, of a module that the caller has read.
func Versions(s *session.Session, m *model.RegistryModule) ([]*model.ModuleVersion, error) {
	return s.Tx.VersionsOfModule(m.ID)
}

func loadVersion(s *session.Session, address Address, version string, need model.Permissions) (*model.ModuleVersion, error) {
	m, err := loadModule(s, address, need)
	if err != nil {
		return nil, err
	}
	return s.Tx.VersionOfModule(m.ID, version)
}

// Version returns one version of a module.
func Version(s *session.Session, address Address, version string) (*model.ModuleVersion, error) {
	return loadVersion(s, address, version, model.ReadOrganization)
}

// DocumentOf returns the README, inputs and outputs of a version that the caller has read.
func DocumentOf(s *session.Session, v *model.ModuleVersion) (*config.Document, error) {
	stored, err := store.ModuleDocuments.Get(s.Tx, v.ID)
	if errors.Is(err, model.ErrNotFound) && v.BlobID != "" {
		// The table only saves this work, and a migration empties it when documents are to say something else.
		return session.Read(s, v.BlobID, "the document", config.DocumentOf)
	}
	if err != nil {
		return nil, err
	}
	document := new(config.Document)
	return document, json.Unmarshal(stored.Content, document)
}

// Link returns a signed link to the archive of a version.
func Link(s *session.Session, address Address, version string) (string, error) {
	v, err := Version(s, address, version)
	if err != nil || v.Status != model.VersionReady {
		return "", cmp.Or(err, store.ModuleVersions.NotFound())
	}
	return s.Sign(session.LinkModule, v.ID), nil
}

// CreateVersion makes a version, and the link to which its archive is uploaded. It replaces one that never got its content.
func CreateVersion(
	s *session.Session, address Address, edit session.Edit[model.ModuleVersionSettings],
) (*model.ModuleVersion, string, error) {
	m, err := loadModule(s, address, model.ManageModules)
	if err != nil {
		return nil, "", err
	}
	if m.Repository != nil {
		return nil, "", model.Invalid("version", "module %s takes its versions from the tags of %s; push a tag",
			m.Name, m.Repository.Identifier)
	}
	var settings model.ModuleVersionSettings
	if err := edit(&settings); err != nil {
		return nil, "", err
	}
	v, err := addModuleVersion(s, m, settings)
	if err != nil {
		return nil, "", err
	}
	return v, s.Sign(session.LinkUploadModule, v.ID), s.Audit(model.ActionCreate, v.Subject().Named(m.Name+"/"+m.Provider+" "+v.Version))
}

func addModuleVersion(
	s *session.Session, m *model.RegistryModule, settings model.ModuleVersionSettings,
) (_ *model.ModuleVersion, err error) {
	if settings.Version, err = model.ParseModuleVersion(settings.Version); err != nil {
		return nil, err
	}
	if err := model.ValidText("commit-sha", settings.CommitSHA); err != nil {
		return nil, err
	}
	if earlier, err := s.Tx.VersionOfModule(m.ID, settings.Version); err == nil && earlier.Status != model.VersionReady {
		if err := store.ModuleVersions.Delete(s.Tx, earlier.ID); err != nil {
			return nil, err
		}
	}
	v := &model.ModuleVersion{
		ID: model.NewID("modver"), ModuleID: m.ID, ModuleVersionSettings: settings, Status: model.VersionPending, CreatedAt: s.Now,
	}
	return v, store.ModuleVersions.Insert(s.Tx, v)
}

// DeleteVersion removes a version. One that is a tag comes back unless the tag is gone.
func DeleteVersion(s *session.Session, address Address, version string) error {
	v, err := loadVersion(s, address, version, model.ManageModules)
	if err != nil {
		return err
	}
	if err := s.Audit(model.ActionDestroy, v.Subject().Named(address.Name+"/"+address.Provider+" "+v.Version)); err != nil {
		return err
	}
	if err := store.Blobs.Delete(s.Tx, v.BlobID); err != nil {
		return err
	}
	return store.ModuleVersions.Delete(s.Tx, v.ID)
}

// awaitedModule returns a version, unless it has its content.
func awaitedModule(s *session.Session, versionID string) (*model.ModuleVersion, error) {
	v, err := store.ModuleVersions.Get(s.Tx, versionID)
	if err == nil && v.Status == model.VersionReady {
		err = session.AlreadyUploaded("version", v.Version)
	}
	return v, err
}

// Upload takes the archive of a module's version.
func Upload(ctx context.Context, c trusted.Service, caller session.Caller, versionID string, body session.Upload) error {
	upload, outcome := c.StoreArchive(ctx, body)
	if outcome == nil {
		defer upload.Abandon()
		document, unreadable := config.DocumentOf(upload.Open())
		if errors.Is(unreadable, model.ErrBucket) {
			return unreadable
		}
		outcome = c.Update(ctx, caller, func(s *session.Session) error {
			if unreadable != nil {
				return model.Invalid("", "the module cannot be read: %.2000v", unreadable)
			}
			return acceptModule(s, versionID, upload, document)
		})
	}
	return c.KeepRefusal(ctx, caller, outcome, func(s *session.Session, reason string) error { return refuseModule(s, versionID, reason) })
}

func refuseModule(s *session.Session, versionID, reason string) error {
	v, err := awaitedModule(s, versionID)
	if err != nil {
		return err
	}
	v.Status, v.Error = model.VersionRefused, reason
	return store.ModuleVersions.Update(s.Tx, v)
}

func acceptModule(s *session.Session, versionID string, upload *store.Upload, document *config.Document) error {
	v, err := awaitedModule(s, versionID)
	if err != nil {
		return err
	}
	m, err := store.RegistryModules.Get(s.Tx, v.ModuleID)
	if err != nil {
		return err
	}
	content, err := json.Marshal(document)
	if err != nil {
		return err
	}
	v.Status = model.VersionReady
	v.Error = ""
	m.UpdatedAt = s.Now
	if v.BlobID, err = s.KeepInOrganization(upload, m.Organization); err != nil {
		return err
	}
	if err := store.ModuleVersions.Update(s.Tx, v); err != nil {
		return err
	}
	if err := store.RegistryModules.Update(s.Tx, m); err != nil {
		return err
	}
	return store.ModuleDocuments.Insert(s.Tx, &model.ModuleDocument{ID: v.ID, Content: content})
}
