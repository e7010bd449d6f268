package reconcile

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSetConvergesInOnePass(t *testing.T) {
	type entry struct {
		id, value int
		key       string
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		remote, want, nextID := map[int]entry{}, map[string]int{}, 0
		create := func(_ context.Context, key string, value int) error {
			nextID++
			remote[nextID] = entry{nextID, value, key}
			return nil
		}
		for range random.IntN(6) {
			require.NoError(t, create(t.Context(), strconv.Itoa(random.IntN(5)), random.IntN(2)))
		}
		for range random.IntN(6) {
			want[strconv.Itoa(random.IntN(5))] = random.IntN(2)
		}
		changes := func() []Change {
			return Set[int, entry]{
				Want: want, Have: slices.Collect(maps.Values(remote)), Create: create,
				Key:    func(e entry) string { return e.key },
				Equal:  func(value int, e entry) bool { return value == e.value },
				Delete: func(_ context.Context, e entry) error { delete(remote, e.id); return nil },
				Update: func(_ context.Context, value int, e entry) error {
					remote[e.id] = entry{e.id, value, e.key}
					return nil
				},
			}.Changes()
		}
		require.NoError(t, Apply(t.Context(), changes()))
		got := map[string]int{}
		for _, e := range remote {
			got[e.key] = e.value
		}
		require.Equal(t, want, got)
		require.Len(t, remote, len(want))
		require.Empty(t, changes())
	}
}
