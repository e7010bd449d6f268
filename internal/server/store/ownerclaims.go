package store

import "github.com/loam-iac/loam/internal/server/model"

// OwnerClaims has a row for each role that somebody holds on an object.
var OwnerClaims = newTable[model.OwnerClaim]("claims", "claim", idTaken)

// OwnerClaimsOn returns the claims on an object.
func (tx *Tx) OwnerClaimsOn(objectID string) ([]*model.OwnerClaim, error) {
	return OwnerClaims.all(tx, where("object_id = ?", objectID).by("role"))
}
