package model

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestANameInTheAuditTrailIsOneShortLine(t *testing.T) {
	for _, name := range []string{"ann\nbob", "\x1b[2J", strings.Repeat("a", 1025)} {
		_, err := OnBehalfOf(name)
		require.ErrorContains(t, err, "on-behalf-of is one line")
	}
}
