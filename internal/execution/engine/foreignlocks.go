package engine

import (
	"fmt"
	"slices"
	"strings"
)

// defaultRegistries are where each engine looks for a provider whose source names no host.
var defaultRegistries = map[string]string{Tofu: "registry.opentofu.org", Terraform: "registry.terraform.io"}

// CarriedLocks are the entries of a lock file that the other engine wrote, and that were repeated for this one.
type CarriedLocks struct {
	engine string
	// from and to are registries, and providers are like "acme/random".
	from, to  string
	providers []string
}

// CarryLocks makes a lock file hold that the other engine wrote. The engines give one source different addresses,
// so each would drop the other's versions and checksums and take the newest release. "init" removes the entries
// that turn out not to be needed.
func (e Engine) CarryLocks(moduleDir string) (CarriedLocks, error) {
	other := Terraform
	if e.Name == Terraform {
		other = Tofu
	}
	carried := CarriedLocks{engine: e.Name, from: defaultRegistries[other], to: defaultRegistries[e.Name]}
	lock := readLockFile(moduleDir)
	for _, locked := range lock.Providers {
		name, isForeign := strings.CutPrefix(locked.Address, carried.from+"/")
		locked.Address = carried.to + "/" + name
		if isForeign && !slices.ContainsFunc(lock.Providers, func(p lockedProvider) bool { return p.Address == locked.Address }) {
			lock.Providers = append(lock.Providers, locked)
			carried.providers = append(carried.providers, name)
		}
	}
	if len(carried.providers) == 0 {
		return carried, nil
	}
	if err := lock.write(moduleDir); err != nil {
		return carried, fmt.Errorf("adapting %s to %s: %w", lockFileName, e.Name, err)
	}
	return carried, nil
}

// Explain adds to a failure of "init" how the carried entries that it names came about.
func (c CarriedLocks) Explain(failure error) error {
	named := slices.DeleteFunc(slices.Clone(c.providers), func(name string) bool { return !strings.Contains(failure.Error(), name) })
	if len(named) == 0 {
		return failure
	}
	return fmt.Errorf("%w\n\n%s locks %s in %s. %s takes providers from %s, and was held to the same versions and checksums there. "+
		"The two registries have different builds of some providers, such as those of hashicorp/. "+
		"Run \"%s providers lock\" in a module that requires them and commit its entries, or remove their hashes to lock only the versions",
		failure, lockFileName, strings.Join(named, ", "), c.from, c.engine, c.to, c.engine)
}
