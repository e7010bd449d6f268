package loamapi

const (
	// RouteClaims answers the Claims on a workspace, a Stack, a project, an agent pool, a variable set or a policy set.
	RouteClaims = "GET /claims/{object}"
	// RouteSwapClaim takes a ClaimSwap. It answers 409 when the role's holder is not the previous one.
	RouteSwapClaim = "PUT /claims/{object}/{role}"
)

// KindClaim is a change of the claims on the object with the event's ID.
const KindClaim Kind = "claim"

const (
	// RoleModule is held on a workspace by what runs in it. It takes the right to start runs, where other roles take the
	// right to change the object.
	RoleModule = "module"
	// NextSuffix makes the role of one that waits for another role.
	NextSuffix = "-next"
)

// Claims has the holder of each role. The server does not look into a holder.
type Claims map[string]string

// ClaimSwap replaces a role's holder. An empty one is none.
type ClaimSwap struct {
	Previous string `json:"previous"`
	Holder   string `json:"holder"`
}
