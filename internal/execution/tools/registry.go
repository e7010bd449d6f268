package tools

import (
	"context"
	"fmt"
	"net/url"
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
	var build struct {
		URL      string `json:"download_url"`
		Checksum string `json:"shasum"`
	}
	described := base.JoinPath(version, "download", Here.OS, Here.Arch)
	if err := c.getJSON(ctx, described.String(), &build); err != nil {
		return Release{}, err
	}
	download, err := described.Parse(build.URL)
	if err != nil || build.URL == "" || build.Checksum == "" {
		return Release{}, fmt.Errorf("%s lacks a download_url or a shasum", described)
	}
	return Release{URL: download.String(), Checksum: build.Checksum}, nil
}
