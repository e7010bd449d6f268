package tools

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Release is a published archive or bare program.
type Release struct {
	URL string
	// Checksums is the URL of the list that has its checksum, under Name or else under the last part of URL.
	Checksums, Name string
	// Signature, if set, is the URL of that list's signature, which one of the armored Keys must have made.
	Signature, Keys string
	// Program is the executable's place in the archive, if that is not the tool's name.
	Program string
}

// publisher is where a tool's makers put their releases.
type publisher struct {
	versions func(context.Context, *Client) ([]string, error)
	release  func(ctx context.Context, c *Client, version string) (Release, error)
}

func program(versions func(context.Context, *Client) ([]string, error), release func(string, Platform) Release) publisher {
	return publisher{versions, func(_ context.Context, _ *Client, version string) (Release, error) {
		return release(version, Here), nil
	}}
}

var programs = map[Tool]publisher{
	"tofu":           program(tofuVersions, TofuRelease),
	"terraform":      program(terraformVersions, HashiCorpRelease("terraform")),
	"tflint":         program(gitHubVersions("terraform-linters/tflint", "v"), TFLintRelease),
	"trivy":          program(gitHubVersions("aquasecurity/trivy", "v"), TrivyRelease),
	"tfsec":          program(gitHubVersions("aquasecurity/tfsec", "v"), tfsecRelease),
	"infracost":      program(gitHubVersions("infracost/infracost", "v"), infracostRelease),
	"etcd":           envtest("etcd"),
	"kube-apiserver": envtest("kube-apiserver"),
	"kubectl":        envtest("kubectl"),
}

func gitHub(repository, tag string) string {
	return "https://github.com/" + repository + "/releases/download/" + tag + "/"
}

// TofuRelease locates a version of OpenTofu.
func TofuRelease(version string, p Platform) Release {
	return zipRelease(gitHub("opentofu/opentofu", "v"+version)+"tofu_"+version, p, ".gpgsig", openTofuKey)
}

// HashiCorpRelease locates the versions of one of HashiCorp's products.
func HashiCorpRelease(product string) func(string, Platform) Release {
	return func(version string, p Platform) Release {
		return zipRelease(fmt.Sprintf("https://releases.hashicorp.com/%s/%s/%[1]s_%[2]s", product, version), p, ".sig", hashiCorpKey)
	}
}

func zipRelease(stem string, p Platform, signatureSuffix, key string) Release {
	checksums := stem + "_SHA256SUMS"
	return Release{URL: fmt.Sprintf("%s_%s.zip", stem, p), Checksums: checksums, Signature: checksums + signatureSuffix, Keys: key}
}

// TFLintRelease locates a version of tflint.
func TFLintRelease(version string, p Platform) Release {
	base := gitHub("terraform-linters/tflint", "v"+version)
	return Release{URL: fmt.Sprintf("%stflint_%s.zip", base, p), Checksums: base + "checksums.txt"}
}

// TrivyRelease locates a version of trivy.
func TrivyRelease(version string, p Platform) Release {
	stem := gitHub("aquasecurity/trivy", "v"+version) + "trivy_" + version
	build := strings.NewReplacer("linux", "Linux", "darwin", "macOS", "amd64", "64bit", "arm64", "ARM64").Replace(p.OS + "-" + p.Arch)
	return Release{URL: stem + "_" + build + ".tar.gz", Checksums: stem + "_checksums.txt"}
}

func tfsecRelease(version string, p Platform) Release {
	base := gitHub("aquasecurity/tfsec", "v"+version)
	return Release{URL: base + "tfsec-" + p.OS + "-" + p.Arch, Checksums: base + "tfsec_checksums.txt"}
}

func infracostRelease(version string, p Platform) Release {
	name := "infracost-" + p.OS + "-" + p.Arch
	url := gitHub("infracost/infracost", "v"+version) + name + ".tar.gz"
	return Release{URL: url, Checksums: url + ".sha256", Program: name}
}

// EnvtestVersion is the release of the Kubernetes project's bundle for tests that loam is made for.
const EnvtestVersion = "1.34.1"

const envtestRepository = "kubernetes-sigs/controller-tools"

// EnvtestRelease locates a program in that bundle, which has the only kube-apiserver for macOS. The version is that of Kubernetes.
func EnvtestRelease(name, version string, p Platform) Release {
	tag := "envtest-v" + version
	url := fmt.Sprintf("%s%s-%s-%s.tar.gz", gitHub(envtestRepository, tag), tag, p.OS, p.Arch)
	return Release{URL: url, Checksums: url + ".sha512", Program: "controller-tools/envtest/" + name}
}

func envtest(name string) publisher {
	return program(gitHubVersions(envtestRepository, "envtest-v"), func(version string, p Platform) Release {
		return EnvtestRelease(name, version, p)
	})
}

func tofuVersions(ctx context.Context, c *Client) (versions []string, err error) {
	var index struct{ Versions []struct{ ID string } }
	err = c.getJSON(ctx, "https://get.opentofu.org/tofu/api.json", &index)
	for _, v := range index.Versions {
		versions = append(versions, v.ID)
	}
	return versions, err
}

func terraformVersions(ctx context.Context, c *Client) ([]string, error) {
	var index struct{ Versions map[string]struct{} }
	err := c.getJSON(ctx, "https://releases.hashicorp.com/terraform/index.json", &index)
	return slices.Collect(maps.Keys(index.Versions)), err
}

// gitHubVersions lists those among a repository's last hundred releases whose tags begin with prefix.
func gitHubVersions(repository, prefix string) func(context.Context, *Client) ([]string, error) {
	return func(ctx context.Context, c *Client) (versions []string, err error) {
		var releases []struct {
			Tag        string `json:"tag_name"`
			Prerelease bool   `json:"prerelease"`
		}
		err = c.getJSON(ctx, "https://api.github.com/repos/"+repository+"/releases?per_page=100", &releases)
		for _, r := range releases {
			if v, is := strings.CutPrefix(r.Tag, prefix); is && !r.Prerelease {
				versions = append(versions, v)
			}
		}
		return versions, err
	}
}
