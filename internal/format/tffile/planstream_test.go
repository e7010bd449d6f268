package tffile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPlanIsScannedInParts(t *testing.T) {
	change := func(name, after string) string {
		return fmt.Sprintf(`{"address": %q, "change": {"actions": ["create"], "after": %s, "after_sensitive": {"key": true}}}`, name, after)
	}
	large := func(size int) string { return fmt.Sprintf(`{"text": %q}`, strings.Repeat("x", size)) }
	scan := func(plan string) (text string, err error) {
		err = ScanPlan(strings.NewReader(plan), func(part *Plan, whole bool) {
			text += fmt.Sprint(part.ResourcesText(), part.OutputsText(), whole)
		})
		return text, err
	}

	// The whole is larger than any part may be.
	text, err := scan(fmt.Sprintf(`{"schemas": [%s, %[1]s], "resource_drift": null, "resource_changes": [%s, %s],
		"output_changes": {"o": {"actions": ["create"], "after": "hunter2", "after_sensitive": true}}}`,
		large(3<<20), change("small", `{"key": "hunter2", "name": "shown"}`), change("large", large(3<<20))))
	require.NoError(t, err)
	require.Regexp(t, `(?s)# small will be created.*"shown".*true  # large will be created[^x]*false.*\+ o = \(sensitive value\)`, text)
	require.NotContains(t, text, "hunter2")

	_, err = scan(`{"resource_changes": [` + change("huge", large(2*largestPart)) + `]}`)
	require.ErrorIs(t, err, ErrLargePart)
	for _, plan := range []string{`[]`, `{"resource_changes": [{}]}`, `{"resource_changes": 1}`, `{"output_changes": {"o": null}}`, `{1}`} {
		_, err = scan(plan)
		require.ErrorIs(t, err, ErrNotPlan, plan)
	}
	for _, plan := range []string{``, `{"resource_changes": [`, `{"resource_changes": []`, `{"other": [`} {
		_, err = scan(plan)
		require.Error(t, err, "a plan that is cut off must not pass for a whole one: %s", plan)
	}
}
