package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/stack/config"
	"github.com/loam-iac/loam/internal/store"
)

// ModuleVersions lists the versions, the highest first, of a module that the caller has read.
func (s *Session) ModuleVersions(m *model.RegistryModule) ([]*model.ModuleVersion, error) {
	return s.tx.VersionsOfModule(m.ID)
}

func (s *Session) moduleVersion(address ModuleAddress, version string, need model.Permissions) (*model.ModuleVersion, error) {
	m, err := s.module(address, need)
	if err != nil {
		return nil, err
	}
	return s.tx.VersionOfModule(m.ID, version)
}

// ModuleVersion returns one version of a module.
func (s *Session) ModuleVersion(address ModuleAddress, version string) (*model.ModuleVersion, error) {
	return s.moduleVersion(address, version, model.ReadOrganization)
}

// ModuleDocument returns the README, inputs and outputs of a version that the caller has read.
func (s *Session) ModuleDocument(v *model.ModuleVersion) (*ModuleDocument, error) {
	stored, err := store.ModuleDocuments.Get(s.tx, v.ID)
	if errors.Is(err, model.ErrNotFound) && v.BlobID != "" {
		// The table only saves this work, and a migration empties it when documents are to say something else.
		content, err := s.content(v.BlobID)
		if err != nil {
			return nil, err
		}
		return config.DocumentOf(s.tx.Open(content.blob))
	}
	if err != nil {
		return nil, err
	}
	document := new(ModuleDocument)
	return document, json.Unmarshal(stored.Content, document)
}

// ModuleLink returns a signed link to the archive of a version.
func (s *Session) ModuleLink(address ModuleAddress, version string) (string, error) {
	v, err := s.ModuleVersion(address, version)
	if err != nil || v.Status != model.VersionReady {
		return "", cmp.Or(err, store.ModuleVersions.NotFound())
	}
	return s.sign(linkModule, v.ID), nil
}

// CreateModuleVersion makes a version, and the link to which its archive is uploaded. It replaces one that never got its content.
func (s *Session) CreateModuleVersion(address ModuleAddress, edit Edit[model.ModuleVersionSettings]) (*model.ModuleVersion, string, error) {
	m, err := s.module(address, model.ManageModules)
	if err != nil {
		return nil, "", err
	}
	if m.Repository != nil {
		return nil, "", model.Invalid("version", "module %s takes its versions from the tags of %s; push a tag", m.Name, m.Repository.Identifier)
	}
	var settings model.ModuleVersionSettings
	if err := edit(&settings); err != nil {
		return nil, "", err
	}
	v, err := s.addModuleVersion(m, settings)
	if err != nil {
		return nil, "", err
	}
	s.did(model.ActionCreate, "module_version", v.ID, m.Name+"/"+m.Provider+" "+v.Version)
	return v, s.sign(linkUploadModule, v.ID), nil
}

func (s *Session) addModuleVersion(m *model.RegistryModule, settings model.ModuleVersionSettings) (_ *model.ModuleVersion, err error) {
	if settings.Version, err = model.ParseModuleVersion(settings.Version); err != nil {
		return nil, err
	}
	if earlier, err := s.tx.VersionOfModule(m.ID, settings.Version); err == nil && earlier.Status != model.VersionReady {
		if err := store.ModuleVersions.Delete(s.tx, earlier.ID); err != nil {
			return nil, err
		}
	}
	v := &model.ModuleVersion{ID: model.NewID("modver"), ModuleID: m.ID, ModuleVersionSettings: settings, Status: model.VersionPending, CreatedAt: s.now}
	return v, cmp.Or(model.ValidText("commit-sha", settings.CommitSHA), store.ModuleVersions.Insert(s.tx, v))
}

// DeleteModuleVersion removes a version. One that is a tag comes back unless the tag is gone.
func (s *Session) DeleteModuleVersion(address ModuleAddress, version string) error {
	v, err := s.moduleVersion(address, version, model.ManageModules)
	if err != nil {
		return err
	}
	s.did(model.ActionDestroy, "module_version", v.ID, address.Name+"/"+address.Provider+" "+v.Version)
	return cmp.Or(store.Blobs.Delete(s.tx, v.BlobID), store.ModuleVersions.Delete(s.tx, v.ID))
}

// awaitedModule returns a version, unless it has its content.
func (s *Session) awaitedModule(versionID string) (*model.ModuleVersion, error) {
	v, err := store.ModuleVersions.Get(s.tx, versionID)
	if err == nil && v.Status == model.VersionReady {
		err = alreadyUploaded("version", v.Version)
	}
	return v, err
}

func (c *Service) uploadModule(ctx context.Context, caller Caller, versionID string, body Upload) error {
	blob, outcome := c.storeArchive(ctx, body)
	if outcome == nil {
		document, unreadable := config.DocumentOf(c.store.Download(ctx, blob))
		outcome = c.offer(ctx, caller, blob, func(s *Session, blob *store.Blob) error {
			if unreadable != nil {
				return model.Invalid("", "the module cannot be read: %.2000v", unreadable)
			}
			return s.acceptModule(versionID, blob, document)
		})
	}
	return c.keepRefusal(ctx, caller, outcome, func(s *Session, reason string) error { return s.refuseModule(versionID, reason) })
}

func (s *Session) refuseModule(versionID, reason string) error {
	v, err := s.awaitedModule(versionID)
	if err != nil {
		return err
	}
	v.Status, v.Error = model.VersionRefused, reason
	return store.ModuleVersions.Update(s.tx, v)
}

func (s *Session) acceptModule(versionID string, blob *store.Blob, document *ModuleDocument) error {
	v, err := s.awaitedModule(versionID)
	if err != nil {
		return err
	}
	m, err := store.RegistryModules.Get(s.tx, v.ModuleID)
	if err != nil {
		return err
	}
	content, err := json.Marshal(document)
	if err != nil {
		return err
	}
	v.Status, v.Error, v.BlobID, m.UpdatedAt = model.VersionReady, "", blob.ID, s.now
	return cmp.Or(s.keepInOrganization(blob, m.Organization), store.ModuleVersions.Update(s.tx, v), store.RegistryModules.Update(s.tx, m),
		store.ModuleDocuments.Insert(s.tx, &model.ModuleDocument{ID: v.ID, Content: content}))
}
