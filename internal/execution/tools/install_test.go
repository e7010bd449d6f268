package tools_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/tools"
	"github.com/loam-iac/loam/internal/execution/tools/toolstest"
)

func setUp(t *testing.T) (tools.Installer, *toolstest.Server) {
	server := toolstest.NewServer(t)
	for _, v := range []string{"1.9.1", "1.10.0", "1.10.2"} {
		server.Publish(tools.TofuRelease(v, tools.Here), map[string]string{"tofu": v, "README.md": "Read me."})
	}
	server.Put("https://get.opentofu.org/tofu/api.json",
		[]byte(`{"versions":[{"id":"1.9.1"},{"id":"1.11.0-rc1"},{"id":"1.10.2"},{"id":"1.10.0"}]}`))
	return tools.Installer{Client: tools.Client{Mirror: server.URL, Keys: server.Keys}, Cache: tools.Cache(t.TempDir())}, server
}

func wanted(t *testing.T, text string) tools.Wanted {
	want, err := tools.ParseWanted(text)
	require.NoError(t, err)
	return want
}

func requireProgram(t *testing.T, path, content string) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, content, string(text))
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.NotZero(t, info.Mode()&0o100)
}

func TestVersionsLiveSideBySide(t *testing.T) {
	in, server := setUp(t)
	for want, got := range map[string]string{"latest": "1.10.2", "~> 1.9.0": "1.9.1", "v1.10.0": "1.10.0", ">= 1.9, < 1.10.1": "1.10.0"} {
		installed, err := in.Install(t.Context(), "tofu", wanted(t, want))
		require.NoError(t, err)
		requireProgram(t, installed.Path, got)
	}
	require.Equal(t, "[tofu 1.10.2 tofu 1.10.0 tofu 1.9.1]", fmt.Sprint(in.Cache.List()))

	server.Requests()
	installed, err := in.Install(t.Context(), "tofu", wanted(t, "1.10.0"))
	require.NoError(t, err)
	require.Empty(t, server.Requests())
	require.NoError(t, in.Cache.Remove(t.Context(), installed))
	require.Equal(t, "[tofu 1.10.2 tofu 1.9.1]", fmt.Sprint(in.Cache.List()))

	for _, want := range []string{"1.8.0", "~> 2.0"} {
		_, err = in.Install(t.Context(), "tofu", wanted(t, want))
		require.ErrorContains(t, err, "the newest of each series: 1.10.2, 1.9.1")
	}
}

// The URLs are spelt out, since they are facts about the makers' hosts.
func TestEveryProgramHasARelease(t *testing.T) {
	in, server := setUp(t)
	here := tools.Here
	tools.Here = tools.Platform{OS: "darwin", Arch: "amd64"}
	t.Cleanup(func() { tools.Here = here })
	const tags, download = `[{"tag_name":"v9.0.0","prerelease":true},{"tag_name":"v1.2.3"},` +
		`{"tag_name":"envtest-v1.2.3"}]`, "/releases/download/v1.2.3/"
	for _, c := range []struct{ tool, repository, asset, checksums, file string }{
		{"tflint", "terraform-linters/tflint", "tflint_darwin_amd64.zip", "checksums.txt", "tflint"},
		{"trivy", "aquasecurity/trivy", "trivy_1.2.3_macOS-64bit.tar.gz", "trivy_1.2.3_checksums.txt", "trivy"},
		{"tfsec", "aquasecurity/tfsec", "tfsec-darwin-amd64", "tfsec_checksums.txt", "tfsec"},
		{"infracost", "infracost/infracost", "infracost-darwin-amd64.tar.gz", "infracost-darwin-amd64.tar.gz.sha256", "infracost-darwin-amd64"},
	} {
		base := "https://github.com/" + c.repository + download
		server.Put("https://api.github.com/repos/"+c.repository+"/releases", []byte(tags))
		server.Publish(tools.Release{URL: base + c.asset, Checksums: base + c.checksums}, map[string]string{c.file: c.tool})
	}
	const terraform = "https://releases.hashicorp.com/terraform/"
	server.Put(terraform+"index.json", []byte(`{"versions":{"1.2.3":{"name":"terraform"},"1.3.0-beta1":{}}}`))
	server.Publish(tools.Release{URL: terraform + "1.2.3/terraform_1.2.3_darwin_amd64.zip", Checksums: terraform +
		"1.2.3/terraform_1.2.3_SHA256SUMS", Signature: terraform + "1.2.3/terraform_1.2.3_SHA256SUMS.sig"},
		map[string]string{"terraform": "terraform"})
	const bundle = "https://github.com/kubernetes-sigs/controller-tools/releases/download/envtest-v1.2.3/envtest-v1.2.3-darwin-amd64.tar.gz"
	server.Put("https://api.github.com/repos/kubernetes-sigs/controller-tools/releases", []byte(tags))
	server.Publish(tools.Release{URL: bundle, Checksums: bundle + ".sha512"}, map[string]string{
		"controller-tools/envtest/etcd": "etcd", "controller-tools/envtest/kubectl": "kubectl",
		"controller-tools/envtest/kube-apiserver": "kube-apiserver",
	})
	const tofu = "https://github.com/opentofu/opentofu" + download
	server.Put("https://get.opentofu.org/tofu/api.json", []byte(`{"versions":[{"id":"1.2.3"}]}`))
	server.Publish(tools.Release{
		URL: tofu + "tofu_1.2.3_darwin_amd64.zip", Checksums: tofu + "tofu_1.2.3_SHA256SUMS", Signature: tofu + "tofu_1.2.3_SHA256SUMS.gpgsig",
	}, map[string]string{"tofu": "tofu"})

	for _, name := range tools.Programs() {
		_, err := in.Install(t.Context(), tools.Tool(name), wanted(t, "latest"))
		require.NoError(t, err)
		requireProgram(t, filepath.Join(string(in.Cache), name, "1.2.3", name), name)
	}
}

func TestInstallsAtOneTimeDownloadOnce(t *testing.T) {
	in, server := setUp(t)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			installed, err := in.Install(t.Context(), "tofu", wanted(t, "1.9.1"))
			assert.NoError(t, err)
			assert.FileExists(t, installed.Path)
		})
	}
	group.Wait()
	release := tools.TofuRelease("1.9.1", tools.Here)
	require.Equal(t, []string{release.Checksums, release.Signature, release.URL}, server.Requests())
}

func TestABadDownloadLeavesNothing(t *testing.T) {
	r := tools.TofuRelease("1.9.1", tools.Here)
	for want, spoil := range map[string]func(*toolstest.Server){
		"has the checksum":      func(s *toolstest.Server) { s.Put(r.URL, []byte("damaged")) },
		"has no checksum for":   func(s *toolstest.Server) { s.PutChecksums(r, []byte("00  other.zip\n")) },
		"getting the signature": func(s *toolstest.Server) { s.Put(r.Signature, nil) },
		"invalid signature": func(s *toolstest.Server) {
			s.Put(r.URL, []byte("forged"))
			s.Put(r.Checksums, fmt.Appendf(nil, "%x  %s\n", sha256.Sum256([]byte("forged")), filepath.Base(r.URL)))
		},
		"unknown entity":       func(s *toolstest.Server) { s.Put(r.Signature, toolstest.NewServer(t).Sign(nil)) },
		"404":                  func(s *toolstest.Server) { s.Put(r.Checksums, nil) },
		"no single program na": func(s *toolstest.Server) { s.Publish(r, map[string]string{"a": "", "b": ""}) },
	} {
		in, server := setUp(t)
		in.Mirror = strings.Replace(server.URL, "//", "//me:hunter2@", 1)
		spoil(server)
		_, err := in.Install(t.Context(), "tofu", wanted(t, "1.9.1"))
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
		require.NoDirExists(t, filepath.Join(string(in.Cache), "tofu"))
	}
}

func TestInstallFromAURLOrAFile(t *testing.T) {
	in, _ := setUp(t)
	packed := toolstest.Pack(t, ".tgz", map[string]string{"build/tflint": "mine", "build/NOTICE": ""})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/huge" {
			w.Header().Set("Content-Length", fmt.Sprint(int64(3<<30)))
		}
		_, _ = w.Write(packed)
	}))
	t.Cleanup(server.Close)
	url, sum := server.URL+"/a.tgz?token=secret", fmt.Sprintf("%X", sha256.Sum256(packed))
	for want, c := range map[string]struct{ version, from, sum string }{
		"say which version": {"latest", url, sum}, "needs its checksum": {"1.0.0", url, ""}, "/a.tgz has the checksum": {"1.0.0", url, "00"},
		"larger than 2048 MiB": {"1.0.0", server.URL + "/huge", sum},
	} {
		_, err := in.InstallFrom(t.Context(), "tflint", wanted(t, c.version), c.from, c.sum)
		require.ErrorContains(t, err, want)
	}
	var last tools.Transfer
	in.Progress = func(transfer tools.Transfer) { last = transfer }
	installed, err := in.InstallFrom(t.Context(), "tflint", wanted(t, "1.0.0"), url, sum)
	require.NoError(t, err)
	requireProgram(t, installed.Path, "mine")
	require.Equal(t, tools.Transfer{Name: "a.tgz", Done: int64(len(packed)), Total: int64(len(packed)), Ended: true}, last)
	_, err = in.InstallFrom(t.Context(), "tflint", wanted(t, "1.0.0"), url, sum)
	require.ErrorContains(t, err, "already installed")

	provider, err := in.InstallFrom(t.Context(), "example.test/acme/own", wanted(t, "0.1.0"), installed.Path, "")
	require.NoError(t, err)
	requireProgram(t, filepath.Join(provider.Path, "terraform-provider-own"), "mine")
	require.FileExists(t, installed.Path)
}

func TestProviderFromItsRegistry(t *testing.T) {
	in, server := setUp(t)
	server.PublishProvider("registry.opentofu.org/acme/thing", "2.1.0", "thing")
	thing, err := tools.Parse("Acme/thing")
	require.NoError(t, err)
	installed, err := in.Install(t.Context(), thing, wanted(t, "~> 2.0"))
	require.NoError(t, err)
	dir := filepath.Join(in.Cache.ProviderDir(), "registry.opentofu.org/acme/thing/2.1.0", tools.Here.String())
	requireProgram(t, filepath.Join(dir, "terraform-provider-thing_v2.1.0"), "thing")
	require.FileExists(t, filepath.Join(dir, "LICENSE"))
	require.Equal(t, []tools.Tool{thing}, in.Cache.Providers())
	require.NoError(t, in.Cache.Remove(t.Context(), installed))
	require.NoDirExists(t, in.Cache.ProviderDir())

	for _, name := range []string{"../tofu", "a/../b", "sh", ""} {
		_, err := tools.Parse(name)
		require.ErrorContains(t, err, "there is no tool")
	}
}

func TestSettingsFromTheEnvironment(t *testing.T) {
	mirror, release := t.TempDir(), tools.TofuRelease("1.9.1", tools.Here)
	packed := toolstest.Pack(t, release.URL, map[string]string{"tofu": "offline"})
	signer, list := toolstest.NewServer(t), fmt.Sprintf("%x *%s\r\n", sha256.Sum256(packed), filepath.Base(release.URL))
	for url, content := range map[string][]byte{
		release.URL: packed, release.Checksums: []byte("\ufeff" + list), release.Signature: signer.Sign([]byte(list)),
	} {
		file := filepath.Join(mirror, strings.TrimPrefix(url, "https://"))
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
		require.NoError(t, os.WriteFile(file, content, 0o644))
	}
	t.Setenv("LOAM_TOOL_CACHE", t.TempDir())
	t.Setenv("LOAM_TOOL_MIRROR", mirror)
	t.Setenv("LOAM_TOOL_KEYS", signer.KeysFile())
	t.Setenv("LOAM_TOOL_DOWNLOADS", "off")
	in, err := tools.FromEnvironment()
	require.NoError(t, err)
	require.False(t, in.OnDemand)
	installed, err := in.Install(t.Context(), "tofu", wanted(t, "1.9.1"))
	require.NoError(t, err)
	requireProgram(t, installed.Path, "offline")

	t.Setenv("LOAM_TOOL_MIRROR", "http://mirror.test")
	_, err = tools.FromEnvironment()
	require.ErrorContains(t, err, "a directory or an https URL")
	t.Setenv("LOAM_TOOL_KEYS", installed.Path)
	_, err = tools.FromEnvironment()
	require.ErrorContains(t, err, "does not hold OpenPGP public keys")
	t.Setenv("LOAM_TOOL_DOWNLOADS", "of")
	_, err = tools.FromEnvironment()
	require.ErrorContains(t, err, `it must be "on" or "off"`)
}

func TestWhoseKeyIsTrusted(t *testing.T) {
	in, server := setUp(t)
	in.Keys = ""
	for _, address := range []string{
		"registry.opentofu.org/hashicorp/aws", "registry.terraform.io/hashicorp/aws", "example.test/acme/thing",
	} {
		server.PublishProvider(address, "1.9.1", "program")
	}
	server.PublishProvider("example.test/acme/unsigned", "1.9.1", "program")
	server.Put("https://example.test/v1/providers/acme/unsigned/1.9.1/download/"+tools.Here.OS+"/"+tools.Here.Arch,
		[]byte(`{"download_url":"/a.zip","shasums_url":"/sums","shasums_signature_url":"/sums.sig","signing_keys":{"gpg_public_keys":[]}}`))
	for tool, refusal := range map[tools.Tool]string{
		"tofu": "unknown entity", "registry.opentofu.org/hashicorp/aws": "unknown entity",
		"registry.terraform.io/hashicorp/aws": "unknown entity", "example.test/acme/unsigned": "no signature or no key",
	} {
		_, err := in.Install(t.Context(), tool, wanted(t, "1.9.1"))
		require.ErrorContains(t, err, refusal, tool)
	}
	_, err := in.Install(t.Context(), "example.test/acme/thing", wanted(t, "1.9.1"))
	require.NoError(t, err, "any other provider has the key that its registry names")
}

// The fingerprints are those that the makers publish.
func TestTheMakersKeys(t *testing.T) {
	for fingerprint, release := range map[string]tools.Release{
		"E3E6E43D84CB852EADB0051D0C0AF313E5FD9F80": tools.TofuRelease("1.9.1", tools.Here),
		"C874011F0AB405110D02105534365D9472D7468F": tools.HashiCorpRelease("terraform")("1.9.1", tools.Here),
	} {
		keys, err := openpgp.ReadArmoredKeyRing(strings.NewReader(release.Keys))
		require.NoError(t, err)
		require.Equal(t, fingerprint, fmt.Sprintf("%X", keys[0].PrimaryKey.Fingerprint))
	}
}
