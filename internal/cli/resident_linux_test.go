package cli

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyPagesThatTheBinaryHoldsAreReleased(t *testing.T) {
	const smaps = `1000-2000 r-xp 00000000 fe:00 7  /bin/loam
Rss:           4 kB
Anonymous:     0 kB
2000-3000 r--p 00001000 fe:00 7  /bin/loam
Anonymous:     0 kB
3000-4000 r--p 00002000 fe:00 7  /bin/loam
Anonymous:     4 kB
4000-5000 rw-p 00003000 fe:00 7  /bin/loam
Anonymous:     0 kB
5000-6000 ---p 00000000 00:00 0
Anonymous:     0 kB
6000-7000 r-xp 00000000 fe:00 8  /lib/libc.so.6
Anonymous:     0 kB
`
	require.Equal(t, []mapping{{0x1000, 0x2000, 7}, {0x2000, 0x3000, 7}}, cleanMappings(smaps, 0x1800))
	require.Empty(t, cleanMappings(smaps, 0x9000))
}
