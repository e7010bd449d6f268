package control

import (
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/loamapi"
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// OwnerClaims returns the claims on an object that the caller may see.
func (s *Session) OwnerClaims(objectID string) (loamapi.Claims, error) {
	if _, _, err := s.claimable(objectID, ""); err != nil {
		return nil, err
	}
	all, err := s.tx.OwnerClaimsOn(objectID)
	holders := loamapi.Claims{}
	for _, claim := range all {
		holders[claim.Role] = claim.Holder
	}
	return holders, err
}

// SwapOwnerClaim gives a role to a holder, or to none, provided that it still has the holder that the caller last saw.
func (s *Session) SwapOwnerClaim(objectID, role string, swap loamapi.ClaimSwap) error {
	claim, scope, err := s.claimable(objectID, role)
	if err != nil {
		return err
	}
	all, err := s.tx.OwnerClaimsOn(objectID)
	if err != nil {
		return err
	}
	save := store.OwnerClaims.Insert
	if at := slices.IndexFunc(all, func(c *model.OwnerClaim) bool { return c.Role == role }); at >= 0 {
		claim, save = all[at], store.OwnerClaims.Update
	} else if len(all) >= model.MaxOwnerClaims {
		return model.Invalid("role", "an object has at most %d claims", model.MaxOwnerClaims)
	}
	if claim.Holder != swap.Previous {
		return model.Conflict("the role %q of %s has another holder by now", role, objectID)
	}
	if claim.Holder == swap.Holder {
		return nil
	}
	s.did(model.ActionUpdate, "claim", objectID, role)
	s.notify(model.Change{Kind: model.ChangedClaim, ID: objectID, Scope: scope})
	if swap.Holder == "" {
		return store.OwnerClaims.Delete(s.tx, claim.ID)
	}
	claim.Holder = swap.Holder
	if err := claim.Validate(); err != nil {
		return err
	}
	return save(s.tx, claim)
}

// claimable returns a new claim without a holder. To name a role takes the right to do that role's work; without one,
// the right to see the object is enough.
func (s *Session) claimable(id, role string) (*model.OwnerClaim, model.Scope, error) {
	need := func(toSee, toChange model.Permissions) model.Permissions {
		if role == "" {
			return toSee
		}
		return toChange
	}
	claim := &model.OwnerClaim{ID: model.NewID("claim"), ObjectID: id, Role: role}
	var object interface{ Scope() model.Scope }
	var err error
	switch prefix, _, _ := strings.Cut(id, "-"); prefix {
	case "ws":
		claim.WorkspaceID = id
		toChange := model.AdministerWorkspace
		if role == loamapi.RoleModule || role == loamapi.RoleModule+loamapi.NextSuffix {
			toChange = model.PlanRuns
		}
		object, err = s.workspace(id, need(model.ReadWorkspace, toChange))
	case "st":
		claim.WorkspaceID = id
		object, err = s.stack(id, need(model.ReadRuns, model.AdministerWorkspace))
	case "prj":
		claim.ProjectID = id
		object, err = s.project(id, need(model.ReadProject, model.UpdateProject))
	case "varset":
		claim.VariableSetID = id
		if role == "" {
			object, err = s.VariableSet(id)
		} else {
			object, err = guarded(s, store.VariableSets, id, model.WriteVariableSets, (*model.VariableSet).Scope)
		}
	case "polset":
		claim.PolicySetID = id
		object, err = s.PolicySet(id)
	case "apool":
		claim.PoolID = id
		pool, err := s.pool(id, need(model.BrowseOrganization, model.ManageAgentPools))
		if err != nil {
			return nil, model.Scope{}, err
		}
		return claim, poolScope(pool), nil
	default:
		err = model.NotFound("object")
	}
	if err != nil {
		return nil, model.Scope{}, err
	}
	return claim, object.Scope(), nil
}
