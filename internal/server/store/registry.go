package store

import (
	"strings"

	"github.com/loam-iac/loam/internal/server/model"
)

// The private registry.
var (
	RegistryModules = newTable[model.RegistryModule]("registry_modules", "module", "a module with this name and provider exists")
	ModuleVersions  = newTable[model.ModuleVersion]("module_versions", "module version", "Version has already been taken")
	ModuleDocuments = newTable[model.ModuleDocument]("module_documents", "module version", idTaken)
)

// ModuleFilter narrows a list of modules. Its zero value keeps everything.
type ModuleFilter struct {
	NameFilter
	Provider string
}

func moduleQuery(organization string, f ModuleFilter) *query {
	return named(organization, f.NameFilter).andIf(f.Provider != "", "provider = ?", f.Provider).by("lower(name), provider")
}

// ListModules returns an organization's modules.
func (tx *Tx) ListModules(organization string, filter ModuleFilter) ([]*model.RegistryModule, error) {
	return RegistryModules.all(tx, moduleQuery(organization, filter))
}

// ModulesWithRepository returns the modules, of all organizations, whose versions are tags.
func (tx *Tx) ModulesWithRepository() ([]*model.RegistryModule, error) {
	return RegistryModules.all(tx, where("repository <> 'null'").by("id"))
}

// VersionsOfModule returns a module's versions, the highest first.
func (tx *Tx) VersionsOfModule(moduleID string) ([]*model.ModuleVersion, error) {
	versions, err := ModuleVersions.all(tx, where("module_id = ?", moduleID))
	model.SortVersions(versions)
	return versions, err
}

// VersionOfModule finds one version.
func (tx *Tx) VersionOfModule(moduleID, version string) (*model.ModuleVersion, error) {
	return ModuleVersions.one(tx, where("module_id = ? AND version = ?", moduleID, strings.TrimPrefix(version, "v")))
}
