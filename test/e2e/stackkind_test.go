package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/test/testtools"
)

// loamManifest takes a kind, a name, and the rest of the spec in YAML's flow style.
const loamManifest = `
apiVersion: loam.dev/v1alpha1
kind: %s
metadata: {name: %s}
spec: {organization: default, token: {secretKeyRef: {name: tfc-operator, key: token}}, name: %[2]s, %s}
`

// filesUnder returns the content of every file below a directory, by its relative path.
func filesUnder(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(text)
		return err
	}))
	return files
}

func TestStackKindGoesRoundByRoundToACustomResource(t *testing.T) {
	t.Parallel()
	s := ownShell(t, filepath.Join(t.TempDir(), "dev"))
	operatortest.StartProcess(t, []string{
		testtools.Program(t, "kube-controller-manager"), "--kubeconfig=" + s.getenv("KUBECONFIG"), "--secure-port=0",
		"--leader-elect=false", "--controllers=namespace-controller",
	})
	s.run("kubectl", "create", "serviceaccount", "stack")
	s.run("kubectl", "create", "clusterrolebinding", "stack", "--clusterrole=cluster-admin", "--serviceaccount=default:stack")
	token := s.run("kubectl", "create", "token", "stack")
	s.run("kubectl", "create", "secret", "generic", "cluster", "--from-literal=token="+token)
	host, encodedCA, _ := strings.Cut(s.run("kubectl", "config", "view", "--flatten", "--minify", "-o",
		"jsonpath={.clusters[0].cluster.server} {.clusters[0].cluster.certificate-authority-data}"), " ")
	ca, err := base64.StdEncoding.DecodeString(encodedCA)
	require.NoError(t, err)
	s.apply(fmt.Sprintf(loamManifest, "VariableSet", "cluster", fmt.Sprintf(`global: true, environmentVariables: [
  {name: CLUSTER_HOST, value: %q}, {name: CLUSTER_CA, value: %q},
  {name: CLUSTER_TOKEN, sensitive: true, valueFrom: {secretKeyRef: {name: cluster, key: token}}}]`, host, ca)))
	s.wait("variableset/cluster", "condition=Ready")
	files, err := json.Marshal(filesUnder(t, filepath.Join(testtools.Root(), "examples", "stacks", "deferred")))
	require.NoError(t, err)
	s.apply(fmt.Sprintf(loamManifest, "Stack", "widgets", "deletionPolicy: destroy, files: "+string(files)))

	const object = "stack/widgets"
	var shown, approved string
	// nextRound returns the deployment once a round waits that has not been approved.
	nextRound := func() v1alpha1.StackDeployment {
		var stack v1alpha1.Stack
		s.eventually(func(c *assert.CollectT) {
			text := s.run("kubectl", "get", object, "-o", "json")
			shown, stack = shown+text, v1alpha1.Stack{}
			require.NoError(c, json.Unmarshal([]byte(text), &stack))
			assert.NotContains(c, []string{"", approved}, stack.Status.WaitingPlans, "%s", operatortest.ReadyCondition(&stack).Message)
		})
		return stack.Status.Deployments[0]
	}
	approve := func(round v1alpha1.StackDeployment) {
		approved = round.PlanID
		s.run("kubectl", "annotate", "--overwrite", object, "loam.dev/approve="+approved)
	}
	clusterObjects := func() string {
		return s.run("kubectl", "get", "namespace/widgets", "crd/widgets.example.test", "--ignore-not-found", "-o", "name")
	}

	round := nextRound()
	require.Equal(t, []any{1, v1alpha1.StackChanges{Add: 2}, 0, 1}, []any{round.Round, round.Planned, round.Resources, round.DeferredCount})
	require.Equal(t, "component.kube", round.Deferred[0].Component)
	require.Contains(t, round.Deferred[0].Reason, "provider.kubernetes.main")
	require.Contains(t, s.run("kubectl", "get", "stacks"), round.PlanID)
	approve(round)

	round = nextRound()
	require.Equal(t, []any{2, v1alpha1.StackChanges{Add: 2}, 2, 1}, []any{round.Round, round.Planned, round.Resources, round.DeferredCount})
	require.Equal(t, "kubernetes_manifest.widget", round.Deferred[0].Address)
	require.Contains(t, round.Deferred[0].Reason, "its kind does not exist")
	require.Empty(t, clusterObjects())
	approve(round)

	round = nextRound()
	require.Equal(t, []any{3, v1alpha1.StackChanges{Add: 1}, 4, 0}, []any{round.Round, round.Planned, round.Resources, round.DeferredCount})
	require.Empty(t, s.run("kubectl", "-n", "widgets", "get", "widgets.example.test", "-o", "name"))
	approve(round)
	s.wait(object, "condition=Ready")
	require.Equal(t, "3", s.run("kubectl", "-n", "widgets", "get", "widgets.example.test/demo", "-o", "jsonpath={.spec.size}"))
	require.Equal(t, "demo", s.get("configmap/widgets-stack-outputs", `.data.dev\.widget`))
	id := s.get(object, ".status.id")

	s.run("kubectl", "delete", object, "--wait=false")
	round = nextRound()
	require.Equal(t, []any{true, v1alpha1.StackChanges{Destroy: 5}}, []any{round.Destroy, round.Planned})
	approve(round)
	s.wait(object, "delete")
	require.Empty(t, clusterObjects())
	_, err = s.api().Stacks.Read(t.Context(), id)
	require.ErrorIs(t, err, tfe.ErrResourceNotFound)

	written := filesUnder(t, filepath.Join(s.dev.dir, "logs"))
	require.NotEmpty(t, written)
	written["the status"], written["the events"] = shown, s.run("kubectl", "get", "events,variablesets,configmaps", "-o", "json")
	require.Contains(t, written["the events"], "Approved plan "+approved)
	for place, text := range written {
		require.False(t, strings.Contains(text, token), "the token is in %s", place)
	}
}
