package source

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/loam-iac/loam/api/v1alpha2"
)

// registry speaks the module registry protocol about one module.
type registry struct {
	*client
	module    registryModule
	gitSecret map[string][]byte
}

func fetchFromRegistry(ctx context.Context, name registryModule, module v1alpha2.ModuleSource, options Options) (*Module, error) {
	r := registry{client: newClient(options), module: name, gitSecret: options.GitSecret}
	chosen, files, err := r.read(ctx, module.Version)
	if err != nil {
		return nil, fmt.Errorf("reading %s/%s: %w", name.host, name.path, err)
	}
	return &Module{Files: files, Exact: v1alpha2.ModuleSource{Source: module.Source, Version: chosen}, Label: chosen}, nil
}

func (r registry) read(ctx context.Context, constraint string) (chosen string, files map[string][]byte, err error) {
	base, err := r.discover(ctx)
	if err != nil {
		return "", nil, err
	}
	versions, err := r.versions(ctx, base)
	if err != nil {
		return "", nil, err
	}
	if chosen, err = choose(versions, constraint); err != nil {
		return "", nil, err
	}
	at, err := r.locate(ctx, base.JoinPath(chosen, "download"))
	if err != nil {
		return "", nil, err
	}
	files, err = r.readPackage(ctx, at)
	return chosen, files, err
}

// discover returns the URL below which the module's routes are.
func (r registry) discover(ctx context.Context) (*url.URL, error) {
	var services struct {
		Modules string `json:"modules.v1"`
	}
	answer, err := r.get(ctx, &url.URL{Scheme: "https", Host: r.module.host, Path: "/.well-known/terraform.json"}, "a registry")
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(answer.body, &services) != nil || services.Modules == "" {
		return nil, invalid("the host is not a module registry")
	}
	base, err := answer.url.Parse(services.Modules)
	if err != nil {
		return nil, invalid("the host gives no valid address for its module registry")
	}
	return base.JoinPath(r.module.path), nil
}

// versions returns the module's versions, newest first.
func (r registry) versions(ctx context.Context, base *url.URL) ([]*version.Version, error) {
	var listing struct {
		Modules []struct {
			Versions []struct{ Version string }
		}
	}
	answer, err := r.get(ctx, base.JoinPath("versions"), "the module")
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(answer.body, &listing); err != nil {
		return nil, fmt.Errorf("the registry's list of versions: %w", err)
	}
	var versions []*version.Version
	if len(listing.Modules) > 0 {
		for _, listed := range listing.Modules[0].Versions {
			if v, err := version.NewVersion(listed.Version); err == nil {
				versions = append(versions, v)
			}
		}
	}
	slices.SortStableFunc(versions, func(a, b *version.Version) int { return b.Compare(a) })
	return versions, nil
}

// choose returns the newest version that a constraint allows. A prerelease has to be named exactly.
func choose(versions []*version.Version, constraint string) (string, error) {
	allowed, err := version.NewConstraint(cmp.Or(constraint, ">= 0"))
	if err != nil {
		return "", invalid("%q is not a version constraint, such as 1.4.0 or ~> 1.4", constraint)
	}
	if exact, err := version.NewVersion(strings.Trim(constraint, "= ")); err == nil {
		if at := slices.IndexFunc(versions, func(v *version.Version) bool { return v.String() == exact.String() }); at >= 0 {
			return versions[at].Original(), nil
		}
	}
	var newest []string
	for _, v := range versions {
		if v.Prerelease() == "" && allowed.Check(v) {
			return v.Original(), nil
		}
		newest = append(newest, v.Original())
	}
	if len(newest) == 0 {
		return "", invalid("the module has no versions")
	}
	return "", invalid("no version matches %q; the newest are: %s", allowed, strings.Join(newest[:min(len(newest), 5)], ", "))
}

var relative = regexp.MustCompile(`^\.{0,2}/`)

// locate asks where a version's package is.
func (r registry) locate(ctx context.Context, download *url.URL) (address, error) {
	answer, err := r.get(ctx, download, "the version")
	if err != nil {
		return address{}, err
	}
	var body struct{ Location string }
	_ = json.Unmarshal(answer.body, &body) // Most registries answer with the header alone.
	location := cmp.Or(body.Location, answer.header.Get("X-Terraform-Get"))
	if relative.MatchString(location) {
		absolute, err := answer.url.Parse(location)
		if err != nil {
			return address{}, invalid("the registry gives no valid address for the version")
		}
		location = absolute.String()
	}
	if location == "" {
		return address{}, invalid("the registry does not say where the version is")
	}
	return parseAddress(location)
}

func (r registry) readPackage(ctx context.Context, at address) (map[string][]byte, error) {
	if at.isHTTP() {
		return r.readArchive(ctx, at, r.module.dir)
	}
	repository, err := at.repository()
	if err != nil {
		return nil, fmt.Errorf("where the registry keeps the version: %w", err)
	}
	if repository.local {
		return nil, invalid("the registry names a repository on this machine")
	}
	_, files, err := repository.read(ctx, path.Join(at.dir, r.module.dir), r.gitSecret)
	return files, err
}
