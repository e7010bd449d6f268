package kubectl

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

func kindOf(name, group string) kind {
	return kind{metav1.APIResource{Kind: name, Name: strings.ToLower(name) + "s"}, schema.GroupVersion{Group: group, Version: "v1"}}
}

func objectOf(t *testing.T, k kind, name, rest string) *object {
	var found unstructured.Unstructured
	require.NoError(t, yaml.Unmarshal([]byte("metadata: {name: "+name+", uid: "+name+"}\n"+rest), &found.Object))
	obj, err := decode(k, &found)
	require.NoError(t, err)
	return obj
}

func TestKindsAreNamedAsInKubectl(t *testing.T) {
	c := &cluster{kinds: []kind{kindOf("Database", "a.example.com"), kindOf("Database", "b.example.com")}}
	for _, name := range []string{"Database.b.example.com", "databases.v1.b.example.com"} {
		k, err := c.kindNamed(name)
		require.NoError(t, err)
		require.Equal(t, "b.example.com", k.group())
	}
	_, err := c.kindNamed("database")
	require.ErrorContains(t, err, "may be any of: databases.a.example.com, databases.b.example.com")
	_, err = c.kindNamed("pod")
	require.ErrorContains(t, err, "not a kind that has runs")
}

func TestTheTreeSurvivesRings(t *testing.T) {
	module, thing := kindOf("Module", "app.terraform.io"), kindOf("Thing", "a.example.com")
	objects := []*object{
		objectOf(t, module, "net", "spec: {outputsName: renamed}\nstatus: {run: {id: run-1, status: \"applied\\e[2J\", changes: {add: 2}}}"),
		objectOf(t, thing, "db",
			"spec: {valuesFrom: {a: {configMapKeyRef: {name: renamed}}}}\nstatus: {upgrade: {preview: {run: {id: run-2}}}}"),
		objectOf(t, module, "app",
			"spec: {variables: [{valueFrom: {secretKeyRef: {name: db-thing-outputs}}}, {valueFrom: {moduleOutputRef: {name: net}}}]}"),
		objectOf(t, thing, "hen", "spec: {valuesFrom: {a: {outputRef: {kind: Thing.a.example.com, name: egg}}}}"),
		objectOf(t, thing, "egg", "spec: {valuesFrom: {a: {outputRef: {kind: Thing, name: hen}}}}"),
	}
	draw := func(nodes []*node) string {
		var text strings.Builder
		require.NoError(t, writeTree(&text, nodes))
		return text.String()
	}
	require.Equal(t, `NAME                         READY  REASON  RUN    STATUS          PLAN
module/net                                  run-1  applied\x1b[2J  +2 ~0 -0
├─ thing/db
│  ├─ preview                               run-2
│  └─ module/app
└─ module/app (see above)
thing/hen
└─ thing/egg
   └─ thing/hen (see above)
`, draw(link(objects)))
	require.Regexp(t, `(?s)module/net.*thing/db.*module/app[^/]*module/app \(see above\)\n$`, draw(lineage(link(objects), objects[1])))
}

func TestAFollowedLogIsPrintedOnce(t *testing.T) {
	var out strings.Builder
	printer := &logPrinter{out: &out, printed: map[string]string{}}
	long := strings.Repeat("x", 2000) + "\nsecond\n"
	for _, texts := range []map[string]string{
		{"plan.log": "first\n", "diff": "unseen"},
		{"plan.log": "first\n" + long},
		{"plan.log": "(cut)\n" + long + "third\n", "apply.log": "fourth\n"},
	} {
		printer.print(account{run: run{id: "run-1"}, texts: texts})
	}
	require.Equal(t, "==> run-1 plan.log <==\nfirst\n"+long+"third\n==> run-1 apply.log <==\nfourth\n", out.String())
}
