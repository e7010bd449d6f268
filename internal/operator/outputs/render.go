package outputs

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// rendered is the outputs of one state, as they are stored.
type rendered struct {
	plain     map[string]string
	sensitive map[string]string
	// json names the outputs that are not strings.
	json []string
	// undeclared names the sensitive outputs that the configuration does not declare so.
	undeclared []string
}

func render(outputs []tfeclient.Output) (rendered, error) {
	r := rendered{plain: map[string]string{}, sensitive: map[string]string{}}
	for _, output := range outputs {
		if output.Null() {
			continue
		}
		key := v1alpha2.OutputKey(output.Name)
		text, isString, err := format(output.Value)
		if err != nil {
			return r, fmt.Errorf("output %q is not valid JSON", output.Name)
		}
		if !isString {
			r.json = append(r.json, key)
		}
		if output.Undeclared {
			r.undeclared = append(r.undeclared, key)
		}
		if output.Sensitive {
			r.sensitive[key] = text
		} else {
			r.plain[key] = text
		}
	}
	slices.Sort(r.json)
	if err := checkSize("ConfigMap", r.plain); err != nil {
		return r, err
	}
	return r, checkSize("Secret", r.sensitive)
}

// format writes a string bare, and anything else as compact JSON with sorted keys and exact numbers.
func format(raw json.RawMessage) (text string, isString bool, err error) {
	var value any
	if err := tffile.Decode(raw, &value); err != nil {
		return "", false, err
	}
	if text, ok := value.(string); ok {
		return text, true, nil
	}
	compact, err := json.Marshal(value)
	return string(compact), false, err
}

func checkSize(kind string, data map[string]string) error {
	total, largest := 0, ""
	for name, text := range data {
		total += len(text)
		if len(text) > len(data[largest]) || (len(text) == len(data[largest]) && name < largest) {
			largest = name
		}
	}
	if total <= corev1.MaxSecretSize {
		return nil
	}
	return reconcile.Stall(ReasonUnfit, "The outputs take %d bytes, and a %s holds at most %d. The largest is %q, with %d",
		total, kind, corev1.MaxSecretSize, largest, len(data[largest]))
}
