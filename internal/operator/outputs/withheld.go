package outputs

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/loam-iac/loam/internal/operator/reconcile"
)

// ConditionWithheld is there while outputs go to the Secret although nobody declared them sensitive.
const ConditionWithheld = "OutputsWithheld"

// keepPublished leaves in the ConfigMap the undeclared outputs that it has with the same value. Applications read
// them there, and to remove what has been readable all along would hide nothing. It returns their names.
func (r rendered) keepPublished(published map[string]string) (kept []string) {
	for _, name := range r.undeclared {
		if text, has := published[name]; has && text == r.sensitive[name] {
			r.plain[name] = text
			kept = append(kept, name)
		}
	}
	return kept
}

// reportWithheld says where the undeclared outputs are, in a condition and, when that changes, in an event.
func reportWithheld(p *reconcile.Pass, objectName string, undeclared, kept []string) {
	conditions := &p.Object().ObjectStatus().Conditions
	if len(undeclared) == 0 {
		meta.RemoveStatusCondition(conditions, ConditionWithheld)
		return
	}
	message := fmt.Sprintf("These outputs come from a secret, so they go to the Secret %q and not to the ConfigMap: %s. ",
		objectName, strings.Join(slices.Sorted(slices.Values(undeclared)), ", "))
	if len(kept) > 0 {
		message += fmt.Sprintf("The ConfigMap keeps what it had of %s, until that value changes. ", strings.Join(kept, ", "))
	}
	message += "Read them from the Secret and declare them sensitive, or wrap a value that is no secret in nonsensitive()"
	if before := meta.FindStatusCondition(*conditions, ConditionWithheld); before == nil || before.Message != message {
		p.Warn(ConditionWithheld, "%s", message)
	}
	p.SetCondition(ConditionWithheld, true, "ComeFromSecret", message)
}
