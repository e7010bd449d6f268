package tfeapi

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

// listedResource is a resource with the state version that has it.
type listedResource struct {
	*tffile.Resource
	state *model.StateVersion
}

func listResources(r *request) (model.List[listedResource], error) {
	state, resources, err := runs.Resources(r.Session, r.id(), "", r.page)
	if err != nil {
		return model.List[listedResource]{}, err
	}
	return session.ConvertList(resources, func(resource *tffile.Resource) (*listedResource, error) {
		return &listedResource{resource, state}, nil
	})
}

type resourceAttributes struct {
	Address   string `json:"address"`
	Name      string `json:"name"`
	Index     string `json:"name-index,omitempty"`
	Module    string `json:"module"`
	Provider  string `json:"provider"`
	Type      string `json:"provider-type"`
	StateID   string `json:"modified-by-state-version-id"`
	UpdatedAt string `json:"updated-at"`
}

func resourceResource(_ *request, l *listedResource) (resource, error) {
	sum := sha256.Sum256([]byte(l.state.WorkspaceID + l.Address))
	_, provider, _ := strings.Cut(l.Provider, "/")
	return newResource("resources", "wsr-"+hex.EncodeToString(sum[:8]), resourceAttributes{
		Address: l.Address, Name: l.Name, Index: strings.Trim(string(l.Index), `"`),
		Module:   cmp.Or(strings.TrimPrefix(l.Module, "module."), "root"),
		Provider: provider, Type: l.Type, StateID: l.state.ID, UpdatedAt: l.state.CreatedAt.Format(time.DateOnly),
	}, nil), nil
}
