package tools

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"
)

func (t Tool) publisher() publisher {
	if t.IsProvider() {
		return publisher{t.providerVersions, t.providerRelease}
	}
	return programs[t]
}

// inRegistry returns a provider's URL in the provider registry protocol.
func (t Tool) inRegistry(ctx context.Context, c *Client) (*url.URL, error) {
	host, name, _ := strings.Cut(string(t), "/")
	discovery := &url.URL{Scheme: "https", Host: host, Path: "/.well-known/terraform.json"}
	var services struct {
		Providers string `json:"providers.v1"`
	}
	if err := c.getJSON(ctx, discovery.String(), &services); err != nil {
		return nil, err
	}
	base, err := discovery.Parse(services.Providers)
	if err != nil || services.Providers == "" {
		return nil, fmt.Errorf("%s is not a provider registry", host)
	}
	return base.JoinPath(name), nil
}

func (t Tool) providerVersions(ctx context.Context, c *Client) (versions []string, err error) {
	base, err := t.inRegistry(ctx, c)
	if err != nil {
		return nil, err
	}
	var index struct{ Versions []struct{ Version string } }
	err = c.getJSON(ctx, base.JoinPath("versions").String(), &index)
	for _, v := range index.Versions {
		versions = append(versions, v.Version)
	}
	return versions, err
}

func (t Tool) providerRelease(ctx context.Context, c *Client, version string) (Release, error) {
	base, err := t.inRegistry(ctx, c)
	if err != nil {
		return Release{}, err
	}
	var build providerBuild
	described := base.JoinPath(version, "download", Here.OS, Here.Arch)
	if err := c.getJSON(ctx, described.String(), &build); err != nil {
		return Release{}, err
	}
	r := Release{URL: build.URL, Checksums: build.Checksums, Signature: build.Signature, Name: build.Filename}
	for _, key := range build.SigningKeys.Keys {
		r.Keys += key.Armored + "\n"
	}
	if key := knownSigners[path.Dir(string(t))]; key != "" {
		// The name too, so that one signed release cannot be passed off as another.
		r.Keys, r.Name = key, fmt.Sprintf("%s_%s_%s.zip", t.executable(), version, Here)
	}
	if r.Signature == "" || r.Keys == "" && c.Keys == "" {
		return Release{}, errors.New("its registry has no signature or no key for it; to trust it all the same, give --from and --sha256")
	}
	for _, link := range []*string{&r.URL, &r.Checksums, &r.Signature} {
		whole, err := described.Parse(*link)
		if err != nil || *link == "" {
			return Release{}, fmt.Errorf("%s lacks a download_url or a shasums_url", described)
		}
		*link = whole.String()
	}
	return r, nil
}

// providerBuild is a registry's description of a package.
type providerBuild struct {
	Filename    string `json:"filename"`
	URL         string `json:"download_url"`
	Checksums   string `json:"shasums_url"`
	Signature   string `json:"shasums_signature_url"`
	SigningKeys struct {
		Keys []struct {
			Armored string `json:"ascii_armor"`
		} `json:"gpg_public_keys"`
	} `json:"signing_keys"`
}

// knownSigners are the namespaces for which no registry or mirror is asked whose key to trust.
var knownSigners = map[string]string{"registry.terraform.io/hashicorp": hashiCorpKey, "registry.opentofu.org/hashicorp": openTofuKey}
