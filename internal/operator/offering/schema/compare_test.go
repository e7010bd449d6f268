package schema_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/loam-iac/loam/internal/operator/offering/schema"
)

func TestCompareSaysWhatChanged(t *testing.T) {
	before := generate(t, "", database)
	assert.Empty(t, schema.Compare(before.CRD, generate(t, "", strings.ReplaceAll(database, "How large", "How big")).CRD))

	after := generate(t, "", strings.NewReplacer(
		`variable "extra" {}`, `variable "zone" {}`,
		`"small", "large"`, `"small"`,
		"default = 1.5", "default = 2",
		"  default  = true\n", "",
		"sensitive = true\n  default   =", "default =",
		"kind = string", "kind = number, iops = optional(number)",
		`output "key"`, `output "token"`,
	).Replace(database))
	assert.Equal(t, []string{
		"spec.a__b__c is now required",
		"spec.disks[*].iops is new",
		"spec.disks[*].kind is a number, and was a string",
		"spec.extra is gone",
		"spec.namespace has the default 2, and had 1.5",
		"spec.password is a string, and was sensitive",
		`spec.size has a new or changed rule: The size is one of small, and 100% not "…".`,
		`spec.size no longer has the rule: The size is one of small, large, and 100% not "…".`,
		"spec.zone is new, and required",
		"the output key is gone",
		"the output token is new",
		"the output url is no longer sensitive",
	}, schema.Compare(before.CRD, after.CRD))
}
