package tfeapi

import (
	"net/http"
	"path"
	"time"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server/control/registry"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/stack/config"
)

// modulesPrefix is where the engines' own protocol for module registries is served.
const modulesPrefix = "/api/registry/v1/modules"

func modulesV1Routes() []route {
	const module = "GET /{id}/{module}/{provider}"
	return []route{
		plain(module+"/versions", listModuleVersions),
		plain(module+"/{version}", describeModule),
		frame(module+"/{version}/download", http.StatusNoContent, func(r *request) (*document, error) {
			link, err := registry.Link(r.Session, r.moduleAddress(), r.call.PathValue("version"))
			if err == nil {
				r.call.Response.Header().Set("X-Terraform-Get", loamapi.Prefix+linksPath+link+"?archive=tar.gz")
			}
			return nil, err
		}),
	}
}

type moduleVersions struct {
	Modules [1]struct {
		Versions []versionStatus `json:"versions"`
	} `json:"modules"`
}

func listModuleVersions(r *request) (answer moduleVersions, err error) {
	m, err := registry.Module(r.Session, r.moduleAddress())
	if err != nil {
		return answer, err
	}
	versions, err := registry.Versions(r.Session, m)
	for _, v := range versions {
		if v.Status == model.VersionReady {
			answer.Modules[0].Versions = append(answer.Modules[0].Versions, versionStatus{Version: v.Version, Status: v.Status})
		}
	}
	return answer, err
}

type moduleDescription struct {
	ID          string           `json:"id"`
	Namespace   string           `json:"namespace"`
	Name        string           `json:"name"`
	Provider    string           `json:"provider"`
	Version     string           `json:"version"`
	PublishedAt time.Time        `json:"published_at"`
	Root        *config.Document `json:"root"`
}

func describeModule(r *request) (moduleDescription, error) {
	at := r.moduleAddress()
	v, err := registry.Version(r.Session, at, r.call.PathValue("version"))
	if err != nil {
		return moduleDescription{}, err
	}
	document, err := registry.DocumentOf(r.Session, v)
	return moduleDescription{
		path.Join(at.Organization, at.Name, at.Provider, v.Version), at.Organization, at.Name, at.Provider, v.Version, v.CreatedAt, document,
	}, err
}
