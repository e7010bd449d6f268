package reconcile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStanding(t *testing.T) {
	owner := Owner{Namespace: "team", Name: "db", Cluster: "east", UID: "u1", Identity: "i1", Shape: "s1", Since: 100}
	left, bequeathed := owner, owner
	left.Left = true
	bequeathed.Left, bequeathed.Heir = true, "u2"
	claimant := func(namespace, name, cluster, identity, shape string, created int64) Owner {
		return Owner{Namespace: namespace, Name: name, Cluster: cluster, UID: "u2", Identity: identity, Shape: shape, Since: created}
	}
	stranger := claimant("other", "app", "west", "i2", "s2", 200)
	earlierTerm := owner
	earlierTerm.Since--

	for name, c := range map[string]struct {
		me, owner Owner
		takeOver  string
		want      standing
	}{
		"the owner":                            {me: owner, owner: owner, want: holds},
		"the owner, which had left":            {me: owner, owner: left, want: succeeds},
		"a stranger":                           {me: stranger, owner: owner, want: blocked},
		"the same manifest in another cluster": {me: claimant("team", "db", "west", "i2", "s1", 200), owner: owner, want: blocked},
		"a restored copy":                      {me: claimant("team", "db", "west", "i1", "s1", 200), owner: owner, want: succeeds},
		"the original of a restored copy":      {me: claimant("team", "db", "west", "i1", "s1", 50), owner: owner, want: blocked},
		"a copy under another name":            {me: claimant("team", "copy", "east", "i1", "s1", 200), owner: owner, want: blocked},
		"a take-over":                          {me: stranger, owner: owner, takeOver: owner.Ticket(), want: succeeds},
		"a take-over from an earlier term":     {me: stranger, owner: owner, takeOver: earlierTerm.Ticket(), want: blocked},
		"applied again, and edited":            {me: claimant("team", "db", "east", "i2", "s2", 200), owner: left, want: succeeds},
		"renamed":                              {me: claimant("team", "new", "east", "i2", "s1", 200), owner: left, want: succeeds},
		"moved to another cluster":             {me: claimant("team", "db", "west", "i2", "s1", 200), owner: left, want: succeeds},
		"something else in the namespace":      {me: claimant("team", "new", "east", "i2", "s2", 200), owner: left, want: vacant},
		"the same thing in another namespace":  {me: claimant("other", "db", "east", "i2", "s1", 200), owner: left, want: vacant},
		"the heir":                             {me: stranger, owner: bequeathed, want: succeeds},
		"a record that cannot be read":         {me: stranger, owner: ParseOwner("by hand"), want: blocked},
	} {
		require.Equal(t, c.want, c.me.standingWith(c.owner, c.takeOver), name)
	}
}

func TestTheLongestRecordFitsIntoATag(t *testing.T) {
	digest := shortDigest("x")
	owner := Owner{
		Namespace: strings.Repeat("n", 63), Name: strings.Repeat("m", 63), Cluster: "12345678-1234",
		UID: digest, Identity: digest, Shape: digest, Since: 1 << 33, Heir: digest,
	}
	require.Regexp(t, `^[a-z0-9.:-]{1,255}$`, owner.String())
	require.Equal(t, owner, ParseOwner(owner.String()))
}
