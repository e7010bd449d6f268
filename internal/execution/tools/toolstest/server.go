// Package toolstest is a release server on loopback. As LOAM_TOOL_MIRROR, it stands in for the hosts of the tools' makers.
package toolstest

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/tools"
	"github.com/loam-iac/loam/internal/format/archive"
)

// Server serves what it has been given, and notes what it is asked for.
type Server struct {
	URL string
	// Keys is the armored public key with which it signs, for Client.Keys.
	Keys string

	signer   *openpgp.Entity
	t        testing.TB
	mu       sync.Mutex
	files    map[string][]byte
	requests []string
}

// NewServer starts an empty server.
func NewServer(t testing.TB) *Server {
	s := &Server{t: t, files: map[string][]byte{}}
	s.signer, s.Keys = newSigner(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		content, found := s.files["https:/"+r.URL.Path]
		s.requests = append(s.requests, "https:/"+r.URL.Path)
		s.mu.Unlock()
		if !found {
			http.NotFound(w, r)
			return
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Put serves content in place of a maker's URL, or with nil, nothing.
func (s *Server) Put(url string, content []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files[url] = content; content == nil {
		delete(s.files, url)
	}
}

// Requests returns the makers' URLs that were asked for since the last call.
func (s *Server) Requests() (urls []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	urls, s.requests = s.requests, nil
	return urls
}

// Publish serves a release of these files, packed as its URL says, and its checksum.
func (s *Server) Publish(r tools.Release, files map[string]string) {
	content, name := Pack(s.t, r.URL, files), path.Base(r.URL)
	s.Put(r.URL, content)
	switch path.Ext(r.Checksums) {
	case ".sha512":
		s.Put(r.Checksums, fmt.Appendf(nil, "%x  /%s\n", sha512.Sum512(content), name))
	case ".sha256":
		s.Put(r.Checksums, fmt.Appendf(nil, "%x", sha256.Sum256(content)))
	default:
		s.PutChecksums(r, fmt.Appendf(nil, "%x  other.zip\n%x  %s\n", sha256.Sum256(nil), sha256.Sum256(content), name))
	}
}

// PutChecksums serves a release's list, and signs it if its makers would.
func (s *Server) PutChecksums(r tools.Release, list []byte) {
	s.Put(r.Checksums, list)
	if r.Signature != "" {
		s.Put(r.Signature, s.Sign(list))
	}
}

// PublishProvider serves one version of HOST/NAMESPACE/TYPE in the provider registry protocol.
func (s *Server) PublishProvider(address, version, program string) {
	host, name, _ := strings.Cut(address, "/")
	base, file := "https://"+host+"/v1/providers/"+name, "terraform-provider-"+path.Base(name)+"_v"+version
	packed := fmt.Sprintf("terraform-provider-%s_%s_%s.zip", path.Base(name), version, tools.Here)
	files := "https://" + host + "/files/"
	release := tools.Release{URL: files + packed, Checksums: files + file + "_SHA256SUMS", Signature: files + file + "_SHA256SUMS.sig"}
	s.Publish(release, map[string]string{file: program, "LICENSE": "A licence."})
	s.Put("https://"+host+"/.well-known/terraform.json", []byte(`{"providers.v1":"/v1/providers/"}`))
	s.Put(base+"/versions", fmt.Appendf(nil, `{"versions":[{"version":%q}]}`, version))
	s.Put(base+"/"+version+"/download/"+tools.Here.OS+"/"+tools.Here.Arch,
		fmt.Appendf(nil, `{"filename":%q,"download_url":"/files/%s","shasums_url":%q,"shasums_signature_url":%q,`+
			`"signing_keys":{"gpg_public_keys":[{"ascii_armor":%q}]}}`, packed, packed, release.Checksums, release.Signature, s.Keys))
}

// Wrapper is a small program that runs a real one.
func Wrapper(real string) string { return "#!/bin/sh\nexec '" + real + "' \"$@\"\n" }

// Pack returns an archive of the kind that name has, or for any other name, the only file's content.
func Pack(t testing.TB, name string, files map[string]string) []byte {
	dir := t.TempDir()
	for file, content := range files {
		if !archive.IsArchive(name) {
			return []byte(content)
		}
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(content), 0o755))
	}
	var out bytes.Buffer
	if path.Ext(name) == ".zip" {
		w := zip.NewWriter(&out)
		require.NoError(t, w.AddFS(os.DirFS(dir)))
		require.NoError(t, w.Close())
	} else {
		require.NoError(t, archive.Tar(&out, dir, func(string) bool { return false }))
	}
	return out.Bytes()
}
