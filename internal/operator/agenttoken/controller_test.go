package agenttoken_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/reconcile"
)

func TestMain(m *testing.M) { operatortest.Main(m) }

// newPool makes a pool with one token of somebody else's, and returns what lists the pool's tokens.
func newPool(e *operatortest.Env, name string) (id string, tokens func() []string) {
	pool, err := e.TFE.AgentPools.Create(e.T.Context(), operatortest.Org, tfe.AgentPoolCreateOptions{Name: &name})
	require.NoError(e.T, err)
	_, err = e.TFE.AgentTokens.Create(e.T.Context(), pool.ID, tfe.AgentTokenCreateOptions{Description: new("theirs")})
	require.NoError(e.T, err)
	return pool.ID, func() (descriptions []string) {
		list, err := e.TFE.AgentTokens.List(e.T.Context(), pool.ID)
		require.NoError(e.T, err)
		for _, token := range list.Items {
			descriptions = append(descriptions, token.Description)
		}
		return descriptions
	}
}

func create(e *operatortest.Env, settings string) operatortest.Handle[*v1alpha2.AgentToken] {
	return operatortest.Create[*v1alpha2.AgentToken](e, "token",
		"{agentPool: {name: pool}, secretName: tokens, agentTokens: [{name: mine}], %s}", settings)
}

func TestMergeThenOwner(t *testing.T) {
	t.Parallel()
	e := operatortest.Start(t)
	token := create(e, "")
	require.Contains(t, token.Message(reconcile.ReasonNotFound), `no agent pool "pool"`)
	id, tokens := newPool(e, "pool")
	require.Equal(t, &v1alpha2.ObservedAgentPool{ID: id, Name: "pool"}, token.Ready().Status.AgentPool)
	require.ElementsMatch(t, []string{"theirs", "mine"}, tokens())
	secret := operatortest.Object[*corev1.Secret](e, "tokens").Get()
	require.NotEmpty(t, secret.Data["mine"])
	require.Subset(t, secret.Annotations, map[string]string{"app.terraform.io/agent-pool-id": id, "app.terraform.io/agent-pool-name": "pool"})

	token.Patch("spec: {managementPolicy: owner}")
	token.Ready()
	require.Equal(t, []string{"mine"}, tokens())
}

func TestMergeRevokesOnlyItsOwnLostToken(t *testing.T) {
	t.Parallel()
	e := operatortest.Start(t)
	_, tokens := newPool(e, "pool")
	var lost atomic.Bool
	e.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost && !lost.Swap(true) {
			defer w.WriteHeader(http.StatusGatewayTimeout)
			w = httptest.NewRecorder()
		}
		next.ServeHTTP(w, r)
	})
	require.Len(t, create(e, "").Ready().Status.AgentTokens, 1)
	require.ElementsMatch(t, []string{"theirs", "mine"}, tokens())
}

func TestRetainedTokensAreTakenUpAgain(t *testing.T) {
	t.Parallel()
	e := operatortest.Start(t)
	_, tokens := newPool(e, "pool")
	token, secret := create(e, ""), operatortest.Object[*corev1.Secret](e, "tokens")
	token.Ready()
	token.Delete()
	token.Gone()
	retained := secret.Get()
	require.Empty(t, retained.OwnerReferences)

	create(e, "deletionPolicy: destroy").Ready()
	require.Equal(t, retained.Data, secret.Get().Data)
	require.ElementsMatch(t, []string{"theirs", "mine"}, tokens())
	token.Delete()
	token.Gone()
	require.Equal(t, []string{"theirs"}, tokens())
}

func TestMovingToAnotherPool(t *testing.T) {
	t.Parallel()
	e := operatortest.Start(t)
	_, old := newPool(e, "pool")
	id, next := newPool(e, "next")
	token := create(e, "")
	token.Ready()
	token.Patch("spec: {agentPool: {name: null, id: %s}}", id)
	token.Ready()
	require.Equal(t, []string{"theirs"}, old())
	require.ElementsMatch(t, []string{"theirs", "mine"}, next())
}
