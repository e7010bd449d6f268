package v1alpha2

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"
)

func TestDerivedNamesAreValidAndStayApart(t *testing.T) {
	require.Equal(t, "a-pool-b", DerivedName("a-", "pool", "-b"))
	require.Equal(t, "dev.vpc_id", OutputKey("dev.vpc_id"))
	seen := map[string]bool{}
	for _, name := range []string{strings.Repeat("a", 253), strings.Repeat("a", 252) + "b", strings.Repeat("a.", 126) + "a"} {
		for _, derived := range []string{DerivedName("agents-of-", name, ""), DerivedName("", name, "-module-outputs")} {
			require.Empty(t, validation.IsDNS1123Subdomain(derived))
			seen[derived] = true
		}
		require.Empty(t, validation.IsValidLabelValue(LabelValue(name)))
		seen[LabelValue(name)] = true
	}
	for _, output := range []string{"größe", "grüße", "..", strings.Repeat("o", 300), strings.Repeat("ö", 300)} {
		require.Empty(t, validation.IsConfigMapKey(OutputKey(output)))
		seen[OutputKey(output)] = true
	}
	require.Len(t, seen, 14)
}
