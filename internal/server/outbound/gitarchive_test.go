package outbound

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/model"
)

const hostToken = "the-token-of-the-host"

// gitHost serves repositories with the real git, each under exactly its own path, and objects as Git LFS does.
type gitHost struct {
	*httptest.Server
	t    *testing.T
	root string
	// objects holds contents by their checksum. Downloads are redirected to storage.
	objects       sync.Map
	storage       *gitHost
	sawCredential atomic.Bool
}

func newGitHost(t *testing.T, needsToken bool) *gitHost {
	h := &gitHost{t: t, root: t.TempDir()}
	program, err := exec.LookPath("git")
	require.NoError(t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Stderr: io.Discard}
	backend.Env = []string{"GIT_PROJECT_ROOT=" + h.root, "GIT_HTTP_EXPORT_ALL=1"}
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, hasCredential := r.BasicAuth()
		if hasCredential {
			h.sawCredential.Store(true)
		}
		repository := strings.TrimSuffix(strings.TrimSuffix(r.URL.Path, "/info/refs"), "/git-upload-pack")
		_, missing := os.Stat(filepath.Join(h.root, repository))
		switch {
		case needsToken && password != hostToken:
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, ".git/info/lfs/objects/batch"):
			h.answerBatch(w, r)
		case strings.HasPrefix(r.URL.Path, "/objects/") && h.storage != nil:
			http.Redirect(w, r, h.storage.URL+r.URL.Path, http.StatusFound)
		case strings.HasPrefix(r.URL.Path, "/objects/"):
			content, _ := h.objects.Load(filepath.Base(r.URL.Path))
			fmt.Fprint(w, content)
		case missing != nil:
			w.WriteHeader(http.StatusNotFound)
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(h.Close)
	return h
}

func (h *gitHost) answerBatch(w http.ResponseWriter, r *http.Request) {
	var batch struct{ Objects []lfsAnswer }
	if json.NewDecoder(r.Body).Decode(&batch) != nil || r.Header.Get("Accept") != lfsMediaType {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	for i, object := range batch.Objects {
		if _, stored := h.storage.objects.Load(object.OID); stored {
			batch.Objects[i].Actions.Download.Href = h.URL + "/objects/" + object.OID
		} else {
			batch.Objects[i].Error.Message = "Object does not exist"
		}
	}
	_ = json.NewEncoder(w).Encode(batch)
}

func pointerTo(content string) (oid, text string) {
	oid = fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	return oid, fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", oid, len(content))
}

func (h *gitHost) git(repository string, args ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = filepath.Join(h.root, repository), append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	output, err := cmd.Output()
	require.NoError(h.t, err, args)
	return strings.TrimSpace(string(output))
}

// files holds contents by path. "-> TARGET" is a link, "#!" begins a program, and "SHA from ADDRESS" is a submodule.
type files map[string]string

func (h *gitHost) commit(repository string, content files) string {
	dir := filepath.Join(h.root, repository)
	require.NoError(h.t, os.MkdirAll(dir, 0o700))
	h.git(repository, "init", "--quiet")
	for name, text := range content {
		file := filepath.Join(dir, name)
		require.NoError(h.t, os.MkdirAll(filepath.Dir(file), 0o700))
		if sha, address, is := strings.Cut(text, " from "); is {
			h.git(repository, "update-index", "--add", "--cacheinfo", "160000,"+sha+","+name)
			h.git(repository, "config", "-f", ".gitmodules", "submodule."+name+".path", name)
			h.git(repository, "config", "-f", ".gitmodules", "submodule."+name+".url", address)
			name = ".gitmodules"
		} else if target, is := strings.CutPrefix(text, "-> "); is {
			require.NoError(h.t, os.Symlink(target, file))
		} else if strings.HasPrefix(text, "#!") {
			require.NoError(h.t, os.WriteFile(file, []byte(text), 0o700))
		} else {
			require.NoError(h.t, os.WriteFile(file, []byte(text), 0o600))
		}
		h.git(repository, "add", name)
	}
	h.git(repository, "commit", "--quiet", "--message", "Add files")
	return h.git(repository, "rev-parse", "HEAD")
}

func (h *gitHost) remote(identifier string) *Remote {
	client := NewClient(Guard{Allowed: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}})
	connection := model.ConnectionSettings{BaseURL: h.URL, Token: hostToken}
	r := client.Remote(connection, model.ConnectionKeySettings{}, model.Repository{Identifier: identifier})
	h.t.Cleanup(func() { r.Close() })
	return r
}

func (h *gitHost) head(r *Remote) (model.Commit, error) {
	branches, err := r.Branches(h.t.Context())
	return r.Commit(branches.Heads[branches.Default], branches.Default), err
}

// read returns the files of a repository's head, but for git's own. Only programs keep their "#!".
func (h *gitHost) read(identifier, dir string) (files, error) {
	r := h.remote(identifier)
	head, err := h.head(r)
	if err != nil {
		return nil, err
	}
	archive, err := r.Archive(h.t.Context(), &head, dir)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	unzipped, err := gzip.NewReader(archive)
	require.NoError(h.t, err)
	found, entries := files{}, tar.NewReader(unzipped)
	for entry, err := entries.Next(); err != io.EOF; entry, err = entries.Next() {
		require.NoError(h.t, err)
		content, err := io.ReadAll(entries)
		require.NoError(h.t, err)
		switch {
		case entry.Typeflag == tar.TypeDir || strings.Contains(entry.Name, ".git"):
		case entry.Typeflag == tar.TypeSymlink:
			found[entry.Name] = "-> " + entry.Linkname
		case entry.Mode&0o100 == 0:
			found[entry.Name] = strings.TrimPrefix(string(content), "#!")
		default:
			found[entry.Name] = string(content)
		}
	}
	return found, nil
}

func TestAnArchiveHasWhatACloneHas(t *testing.T) {
	t.Parallel()
	host, public := newGitHost(t, true), newGitHost(t, false)
	host.storage = public
	oid, large := pointerTo("a large file")
	public.objects.Store(oid, "a large file")
	const tracked = "*.bin filter=lfs\n"

	inner := host.commit("shared/inner.git", files{"inner.txt": "pinned", "inner.bin": large, ".gitattributes": tracked})
	host.commit("shared/inner.git", files{"inner.txt": "newer"})
	rules := host.commit("team/rules.git", files{"deep/rule.txt": "allow", "deep/inner": inner + " from ../../shared/inner"})
	theirs := public.commit("vendor.git", files{"vendor.txt": "theirs"})
	first := host.commit("team/infra.git", files{
		".gitattributes": tracked + "hidden export-ignore\nstamp.txt export-subst\n*.bat text eol=crlf\n",
		"hidden/main.tf": "kept", "stamp.txt": "$Format:%H$", "run.sh": "#!/bin/sh", "link": "-> run.sh", "scripts/run.bat": "line\n",
		"data.bin": large, "sample.txt": large,
		"rules": rules + " from ../rules.git", "vendor": theirs + " from " + public.URL + "/vendor.git",
		"over ssh": inner + " from git@127.0.0.1:shared/inner.git",
	})
	got, err := host.read("team/infra", "")
	require.NoError(t, err)
	require.Equal(t, files{
		"hidden/main.tf": "kept", "stamp.txt": "$Format:%H$", "run.sh": "#!/bin/sh", "link": "-> run.sh", "scripts/run.bat": "line\r\n",
		"data.bin": "a large file", "sample.txt": large,
		"rules/deep/rule.txt": "allow", "rules/deep/inner/inner.txt": "pinned", "rules/deep/inner/inner.bin": "a large file",
		"vendor/vendor.txt": "theirs", "over ssh/inner.txt": "pinned", "over ssh/inner.bin": "a large file",
	}, got)
	require.False(t, public.sawCredential.Load())

	for dir, want := range map[string]files{
		"scripts":    {"run.bat": "line\r\n"},
		"vendor":     {"vendor.txt": "theirs"},
		"rules/deep": {"rule.txt": "allow", "inner/inner.txt": "pinned", "inner/inner.bin": "a large file"},
	} {
		got, err := host.read("team/infra", dir)
		require.NoError(t, err)
		require.Equal(t, want, got, dir)
	}
	for _, dir := range []string{"absent", "run.sh", "rules/absent"} {
		_, err = host.read("team/infra", dir)
		require.ErrorIs(t, err, ErrNoDirectory, dir)
	}

	second := host.commit("team/infra.git", files{"stamp.txt": "changed"})
	changed, err := host.remote("team/infra").ChangesBetween(t.Context(), first, second)
	require.NoError(t, err)
	require.Equal(t, Changes{Files: []string{"stamp.txt"}}, changed)
	third := host.commit("team/infra.git", files{"rules": inner + " from ../rules.git"})
	changed, err = host.remote("team/infra").ChangesBetween(t.Context(), second, third)
	require.NoError(t, err)
	require.True(t, changed.Unknown, "any file of the submodule may have changed")
}

func TestAnArchiveSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	host, private := newGitHost(t, true), newGitHost(t, true)
	host.storage = newGitHost(t, false)
	sha := private.commit("rules.git", files{"a": "a"})
	host.commit("rules.git", files{"b": "b"})
	_, absent := pointerTo("absent")
	oid, damaged := pointerTo("damaged")
	host.storage.objects.Store(oid, "DAMAGED")
	const tracked = "*.bin filter=lfs\n"
	for i, test := range []struct {
		content files
		says    string
	}{
		{files{"rules": sha + " from " + private.URL + "/rules.git"}, "submodule rules: .*the host asks for credentials"},
		{files{"rules": sha + " from ../rules.git"}, "submodule rules: .* has no commit " + sha},
		{files{"rules": sha + " from " + private.root + "/rules.git"}, "submodule rules: its url in .gitmodules must be relative"},
		{files{"a.bin": absent, ".gitattributes": tracked}, "a.bin is in Git LFS, .*Object does not exist"},
		{files{"a.bin": damaged, ".gitattributes": tracked}, "a.bin is in Git LFS, .*checksum"},
		{files{"a.bin": damaged, ".gitattributes": tracked, ".lfsconfig": "[lfs]\nurl = " + private.URL}, "a.bin is in Git LFS, .*401"},
	} {
		name := fmt.Sprint("case", i)
		host.commit(name+".git", test.content)
		_, err := host.read(name, "")
		require.Regexp(t, test.says, err)
	}
	require.False(t, private.sawCredential.Load())
}

func TestTheGuardHoldsForSubmodules(t *testing.T) {
	t.Parallel()
	other := newGitHost(t, false)
	connection := model.ConnectionSettings{BaseURL: "https://git.example"}
	parent := NewClient(Guard{}).Remote(connection, model.ConnectionKeySettings{}, model.Repository{})
	remote, err := parent.remoteOfSubmodule(other.URL + "/rules.git")
	require.NoError(t, err)
	defer remote.Close()
	require.ErrorIs(t, remote.fetchPinned(t.Context(), other.commit("rules.git", files{"a": "a"})), ErrForbidden)
}

func TestOnlySubmodulesOnTheConnectionsHostGetItsCredentials(t *testing.T) {
	const web, ssh = "https://git.example", "ssh://git@git.example:2222"
	for _, test := range []struct {
		base, given, address string
		own                  bool
	}{
		{web, "../rules.git", web + "/team/rules.git", true},
		{web, "./rules", web + "/team/infra.git/rules", true},
		{web, "../../../../other.example/rules", web + "/other.example/rules", true},
		{web, "git@GIT.example:team/rules.git", web + "/team/rules.git", true},
		{web, "http://someone@git.example/My%20Project/rules", web + "/My%20Project/rules", true},
		{web, "https://git.example:8443/rules.git", "https://git.example:8443/rules.git", false},
		{web, "https://git.example@other.example/rules.git", "https://git.example@other.example/rules.git", false},
		{ssh, web + "/team/rules.git", ssh + "/team/rules.git", true},
		{ssh, "https://other.example/rules.git", "https://other.example/rules.git", false},
		{ssh, "git@other.example:rules.git", "", false},
		{web, "ext::true", "", false},
		{web, "git://git.example/rules.git", "", false},
		{web, "https://gït.example/rules.git", "", false},
	} {
		connection := model.ConnectionSettings{BaseURL: test.base, Token: hostToken}
		parent := new(Client).Remote(connection, model.ConnectionKeySettings{}, model.Repository{Identifier: "team/infra"})
		remote, err := parent.remoteOfSubmodule(test.given)
		if test.address == "" {
			require.Error(t, err, test.given)
			continue
		}
		require.NoError(t, err, test.given)
		require.Equal(t, test.address, remote.address)
		require.Equal(t, test.own, remote.connection.Token != "", test.given)
	}
}

func TestRepositoriesAreFoundWithAndWithoutTheSuffix(t *testing.T) {
	t.Parallel()
	host := newGitHost(t, true)
	validate := func(identifier string) error {
		repository := &model.ModuleRepository{Identifier: identifier}
		return model.RegistryModuleSettings{Name: "network", Provider: "aws", Repository: repository}.Validate()
	}
	for repository, identifiers := range map[string][]string{
		"team/infra.git":            {"team/infra", "team/infra.git"},
		"org/My Project/_git/infra": {"org/My Project/_git/infra", "org/My%20Project/_git/infra"},
		"~me/.größe+c#.git":         {"~me/.größe+c#"},
	} {
		sha := host.commit(repository, files{"main.tf": repository})
		for _, identifier := range identifiers {
			require.NoError(t, validate(identifier))
			head, err := host.head(host.remote(identifier))
			require.NoError(t, err)
			address, err := url.Parse(head.CloneURL)
			require.NoError(t, err)
			require.Equal(t, []string{sha, "/" + repository}, []string{head.SHA, address.Path})
		}
	}
	for _, identifier := range []string{"", "../other", "a/%2e%2e/b", "/a", "a//b", "https://host/a", "git@host:a/b", "a\nb"} {
		require.ErrorContains(t, validate(identifier), "vcs-repo.identifier", identifier)
	}
}
