package loamapi

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestChangesNameTheRarerKindsOnlyWhenThereAreAny(t *testing.T) {
	usual := Changes{Add: 1, Change: 2, Destroy: 3}
	require.Equal(t, "1 to add, 2 to change, 3 to destroy", usual.String())
	require.Equal(t, "+1 ~2 -3", usual.Brief())

	all := usual.Plus(Changes{Import: 4, Move: 5, Forget: 6})
	require.Equal(t, "1 to add, 2 to change, 3 to destroy, 4 to import, 5 to move, 6 to forget", all.String())
	require.Equal(t, "1 added, 2 changed, 3 destroyed, 4 imported, 5 moved, 6 forgotten", all.Done())
	require.Equal(t, "+1 ~2 -3 import:4 move:5 forget:6", all.Brief())
	require.Equal(t, 21, all.Total())
}
