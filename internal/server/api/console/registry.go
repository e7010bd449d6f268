package console

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/server/control/registry"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/stack/config"
)

type moduleRow struct {
	*model.RegistryModule
	// Versions are those that can be used, highest first.
	Versions []*model.ModuleVersion
}

func describeModule(s *session.Session, m *model.RegistryModule) (moduleRow, error) {
	versions, err := registry.Versions(s, m)
	versions = slices.DeleteFunc(versions, func(v *model.ModuleVersion) bool { return v.Status != model.VersionReady })
	return moduleRow{m, versions}, err
}

func modules(r *request, s *session.Session) (paged[moduleRow], error) {
	all, err := registry.Modules(s, r.organization(), session.ModuleFilter{NameFilter: r.nameFilter()})
	if err != nil {
		return paged[moduleRow]{}, err
	}
	return rowsOf(cut(r, pageSize, all), func(m *model.RegistryModule) (moduleRow, error) { return describeModule(s, m) })
}

type modulePage struct {
	moduleRow
	// Version and all that follows are empty for a module without one.
	Version  *model.ModuleVersion
	Source   string
	Document *config.Document
	Readme   template.HTML
}

func module(r *request, s *session.Session) (p *modulePage, err error) {
	p = &modulePage{}
	address := registry.Address{Organization: r.organization(), Name: r.PathValue("name"), Provider: r.PathValue("provider")}
	m, err := registry.Module(s, address)
	if err != nil {
		return p, err
	}
	if p.moduleRow, err = describeModule(s, m); err != nil || len(p.Versions) == 0 {
		return p, err
	}
	if p.Version, err = registry.Version(s, address, cmp.Or(r.query("version"), p.Versions[0].Version)); err != nil {
		return p, err
	}
	p.Source = strings.Join([]string{strings.TrimPrefix(r.BaseURL, "https://"), m.Organization, m.Name, m.Provider}, "/")
	p.Document, err = registry.DocumentOf(s, p.Version)
	return p, err
}

func (p *modulePage) readBlobs(*request) (err error) {
	if p.Document != nil {
		p.Readme, err = renderMarkdown(p.Document.Readme)
	}
	return err
}

// Manifest is a Module that runs this version. Its names are quoted, as a module's author chose them.
func (p *modulePage) Manifest() string {
	var text strings.Builder
	fmt.Fprintf(&text, `apiVersion: app.terraform.io/v1alpha2
kind: Module
metadata:
  name: %[1]q
spec:
  organization: %[2]q
  token:
    secretKeyRef: {name: tfc-operator, key: token}
  workspace: {name: %[1]q}
  managedWorkspace: {applyMethod: manual}
  module:
    source: %[3]q
    version: %[4]q
`, strings.ToLower(strings.ReplaceAll(p.Name, "_", "-")), p.Organization, p.Source, p.Version.Version)
	heading := "  variables:\n"
	for _, input := range p.Document.Inputs {
		if input.Required {
			fmt.Fprintf(&text, "%s    - {name: %q, value: CHANGE-ME}\n", heading, input.Name)
			heading = ""
		}
	}
	heading = "  outputs:\n"
	for _, output := range p.Document.Outputs {
		fmt.Fprintf(&text, "%s    - {name: %q}\n", heading, output.Name)
		heading = ""
	}
	return text.String()
}
