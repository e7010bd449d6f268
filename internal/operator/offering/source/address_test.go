package source

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/api/v1alpha2"
)

func TestFormsOfGitSources(t *testing.T) {
	for source, want := range map[string][2]string{
		"github.com/acme/db":                       {"https://github.com/acme/db.git", "github.com/acme/db?ref=C"},
		"github.com/acme/db/modules/a?ref=v1":      {"https://github.com/acme/db.git", "github.com/acme/db//modules/a?ref=C"},
		"bitbucket.org/acme/db.git//a":             {"https://bitbucket.org/acme/db.git", "bitbucket.org/acme/db.git//a?ref=C"},
		"git@example.com:acme/db.git//a/?ref=x/y":  {"git@example.com:acme/db.git", "git@example.com:acme/db.git//a?ref=C"},
		"git::me@example.com:db.git":               {"me@example.com:db.git", "git::me@example.com:db.git?ref=C"},
		"git::ssh://me@example.com:22/db?depth=1":  {"ssh://me@example.com:22/db", "git::ssh://me@example.com:22/db?ref=C"},
		"git::https://me:pw@example.com/db.git//a": {"https://example.com/db.git", "git::https://me:pw@example.com/db.git//a?ref=C"},
		"git::/srv/db":                             {"file:///srv/db", "git::/srv/db?ref=C"},
	} {
		at, err := parseAddress(source)
		require.NoError(t, err, source)
		_, inRegistry := at.inRegistry()
		assert.False(t, inRegistry, source)
		r, err := at.repository()
		require.NoError(t, err, source)
		assert.Equal(t, want, [2]string{r.remote, at.pinned("C")})
	}
}

func TestFormsOfRegistrySources(t *testing.T) {
	for source, want := range map[string]registryModule{
		"acme/db/aws":                         {publicRegistry, "acme/db/aws", "."},
		"Example.com:8443/acme/db/aws//sub/a": {"example.com:8443", "acme/db/aws", "sub/a"},
	} {
		at, err := parseAddress(source)
		require.NoError(t, err)
		got, _ := at.inRegistry()
		assert.Equal(t, want, got)
	}
}

func TestOtherSourcesAreRefusedByName(t *testing.T) {
	for source, message := range map[string]string{
		"./db":                                   "a local path",
		"s3::https://127.0.0.1/bucket/db.zip":    "begins with s3::",
		"oci://127.0.0.1/db":                     "an OCI repository",
		"https://me:hunter2@127.0.0.1/db.git":    "needs git:: before it",
		"acme/db":                                "neither git::URL nor",
		"git::ftp://127.0.0.1/db":                "begins with https://",
		"git::https://me:hunter2@127.0.0.1:x/db": "not valid",
		"git::ssh://me:hunter2@127.0.0.1/db":     "can hold a password",
		"git::file:///db?sshkey=hunter2":         "gitSecret",
		"git::file:///db?tag=v1":                 `not "tag"`,
		"git::file:///db?ref=--all":              "not the name of a branch",
		"git::file:///db//../other":              "not within the package",
	} {
		_, err := fetch(t, source, nil)
		requireInvalid(t, err, message)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err := Fetch(t.Context(), v1alpha2.ModuleSource{Source: "git::file:///db", Version: "1.0.0"}, Options{})
	requireInvalid(t, err, "?ref=")
}
