package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/dirhash"

	"github.com/loam-iac/loam/internal/execution/engine"
)

func TestALockFileOfTheOtherEngineHolds(t *testing.T) {
	bothEngines(t, func(t *testing.T, e EngineRequest) {
		own, other := "registry.opentofu.org", "registry.terraform.io"
		if e.Name == engine.Terraform {
			own, other = other, own
		}
		// "init" runs no provider, so any file will do for one.
		host, hashes := testHost(t), map[string]string{}
		host.ProviderMirror = t.TempDir()
		for _, version := range []string{"1.0.0", "2.0.0"} {
			for _, source := range []string{"acme/thing", "hashicorp/thing"} {
				dir := filepath.Join(host.ProviderMirror, own, source, version, runtime.GOOS+"_"+runtime.GOARCH)
				require.NoError(t, os.MkdirAll(dir, 0o755))
				require.NoError(t, os.WriteFile(filepath.Join(dir, "terraform-provider-thing"), []byte(version), 0o755))
				hash, err := dirhash.HashDir(dir, "", dirhash.Hash1)
				require.NoError(t, err)
				hashes[version] = hash
			}
		}
		entry := func(address, version, hash string) string {
			return fmt.Sprintf("provider %q {\n version = %q\n hashes = [%q]\n}\n", address, version, hash)
		}
		initialize := func(source, lock string) ([]string, error) {
			main := fmt.Sprintf("terraform {\n required_providers {\n thing = { source = %q }\n }\n}", source)
			run := newTestRun(t, host, Spec{}, files{"main.tf": main, ".terraform.lock.hcl": lock})
			err := run.Init(t.Context(), PlanRequest{Engine: e})
			var locked []string
			for _, provider := range engine.LockedProviders(run.moduleDir()) {
				locked = append(locked, provider.String())
			}
			return locked, err
		}
		for _, source := range []string{"acme/thing", "hashicorp/thing"} {
			theirs, ours := other+"/"+source, own+"/"+source
			locked, err := initialize(source, entry(theirs, "1.0.0", hashes["1.0.0"]))
			require.NoError(t, err)
			require.Equal(t, []string{ours + " 1.0.0"}, locked)

			locked, err = initialize(source, fmt.Sprintf(`provider %q { version = "1.0.0" }`, theirs))
			require.NoError(t, err)
			require.Equal(t, []string{ours + " 1.0.0"}, locked, "an entry without hashes")

			_, err = initialize(source, entry(theirs, "1.0.0", hashes["2.0.0"]))
			require.ErrorContains(t, err, "checksums")
			require.ErrorContains(t, err, "locks "+source+" in "+other)

			locked, err = initialize(source, entry(theirs, "1.0.0", hashes["2.0.0"])+entry(ours, "2.0.0", hashes["2.0.0"]))
			require.NoError(t, err)
			require.Equal(t, []string{ours + " 2.0.0"}, locked, "the engine's own entry comes first")
		}
	})
}
