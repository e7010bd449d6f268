package module

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// httpBackend is a server for the engine's http backend.
type httpBackend struct {
	sync.Mutex
	state   []byte
	refuses bool
}

func (b *httpBackend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.Lock()
	defer b.Unlock()
	switch {
	case r.Method == http.MethodGet:
		_, _ = w.Write(b.state)
	case b.refuses:
		w.WriteHeader(http.StatusForbidden)
	default:
		b.state, _ = io.ReadAll(r.Body)
	}
}

func (b *httpBackend) refuse(refuses bool) (state []byte) {
	b.Lock()
	defer b.Unlock()
	b.refuses = refuses
	return b.state
}

func TestStateMovesToABackendOnlyWhenTold(t *testing.T) {
	p := newProject(t, "-- main.tf --\n"+release("a"))
	backend := new(httpBackend)
	server := httptest.NewServer(backend)
	t.Cleanup(server.Close)
	p.apply()

	// The module's own block counts, and the settings complete it.
	p.write("-- backend.tf --\nterraform {\n backend \"http\" {}\n}\n-- loam.yaml --\nbackend: {config: {address: '" + server.URL + "'}}")
	kept := p.path(".loam/module/state/terraform.tfstate")
	require.ErrorContains(t, p.init(), "loam module state --push "+kept)
	require.NoError(t, p.push(kept, false))
	require.NoFileExists(t, kept)
	require.Equal(t, []string{"terraform_data.kept"}, runnertest.Resources(t, backend.refuse(true)))

	p.write("-- more.tf --\nresource \"terraform_data\" \"more\" {}")
	refused := p.path(".loam/module/refused/terraform.tfstate")
	_, err := p.tryApply()
	require.ErrorContains(t, err, "--push "+refused)
	backend.refuse(false)
	require.ErrorContains(t, p.init(), "the backend did not take the newest state")
	require.NoError(t, p.push(refused, false))
	require.False(t, p.plan().HasChanges)

	p.write("-- loam.yaml --\nbackend: {type: local, config: {path: elsewhere.tfstate}}")
	require.ErrorContains(t, p.init(), "the state that was last used is in the http backend")
	p.Reconfigure = true
	require.Equal(t, loamapi.Changes{Add: 2}, p.apply().Changes)
	require.FileExists(t, p.path("elsewhere.tfstate"))
}

func TestABackendThatWouldLoseTheStateIsRefused(t *testing.T) {
	p := newProject(t, "")
	for block, want := range map[string]string{
		`backend "local" { path = "a.tfstate" }`: "in a scratch copy", "cloud {}": "runs the module on a server",
	} {
		p.write("-- main.tf --\nterraform {\n" + block + "\n}")
		require.ErrorContains(t, p.init(), want)
	}
}

func TestALostStateIsNoEmptyOne(t *testing.T) {
	p := newProject(t, "-- main.tf --\n"+release("a")+"-- loam.yaml --\nengine: {name: terraform}")
	first := p.apply()
	require.NoError(t, os.Rename(p.path(".loam/module/state/terraform.tfstate"), p.path("terraform.tfstate")))
	require.ErrorContains(t, p.init(), "earlier ones are in")
	versions, err := filepath.Glob(p.path(".loam/module/state/versions/*"))
	require.NoError(t, err)
	require.NoError(t, p.push(versions[len(versions)-1], true))
	require.False(t, p.plan().HasChanges)

	// So it is for somebody who comes from the bare engine.
	require.NoError(t, os.RemoveAll(p.path(".loam")))
	require.ErrorContains(t, p.init(), "terraform.tfstate has resources")
	require.NoError(t, p.push(p.path("terraform.tfstate"), false))
	require.Equal(t, applied{outputs: first.outputs}, p.apply())
}
