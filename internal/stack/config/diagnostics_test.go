package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFloodOfErrorsIsCutShort(t *testing.T) {
	var text strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&text, "local.a%d, ", i)
	}
	_, err := load("-- main.tfcomponent.hcl --\nlocals { a = [" + text.String() + "] }\n")
	require.Equal(t, 100, strings.Count(err.Error(), "is not declared here"))
	require.Less(t, len(err.Error()), 1<<20)
}
