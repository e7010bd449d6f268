package source

import (
	"archive/zip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/server/servertest"
)

func TestOwnRegistryGivesTheNewestVersionAllowed(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	modules, org := s.Client.RegistryModules, servertest.Organization
	id := tfe.RegistryModuleID{Organization: org, Namespace: org, Name: "db", Provider: "aws", RegistryName: tfe.PrivateRegistry}
	_, err := modules.Create(t.Context(), org, tfe.RegistryModuleCreateOptions{Name: &id.Name, Provider: &id.Provider})
	require.NoError(t, err)
	for _, version := range []string{"1.2.0", "1.10.0", "2.0.0", "3.0.0-rc.1"} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte("# "+version), 0o600))
		created, err := modules.CreateVersion(t.Context(), id, tfe.RegistryModuleCreateVersionOptions{Version: &version})
		require.NoError(t, err)
		require.NoError(t, modules.Upload(t.Context(), *created, dir))
	}
	source := strings.TrimPrefix(s.URL, "https://") + "/default/db/aws"
	options := Options{ServerURL: s.URL, Token: s.Token, HTTP: s.HTTP}

	for constraint, want := range map[string]string{
		"": "2.0.0", "~> 1.2": "1.10.0", ">= 1, < 1.5": "1.2.0", "= 3.0.0-rc.1": "3.0.0-rc.1", "v1.2": "1.2.0",
	} {
		module, err := Fetch(t.Context(), v1alpha2.ModuleSource{Source: source, Version: constraint}, options)
		require.NoError(t, err, constraint)
		assert.Equal(t, &Module{
			Files: map[string][]byte{"main.tf": []byte("# " + want)}, Exact: v1alpha2.ModuleSource{Source: source, Version: want}, Label: want,
		}, module)
	}
	for module, message := range map[v1alpha2.ModuleSource]string{
		{Source: source, Version: "> 2"}:    "the newest are: 3.0.0-rc.1, 2.0.0, 1.10.0, 1.2.0",
		{Source: source, Version: "latest"}: "not a version constraint",
		{Source: source + "x"}:              "it is not there",
		{Source: source + "//sub"}:          "has no directory sub",
	} {
		_, err := Fetch(t.Context(), module, options)
		requireInvalid(t, err, message)
	}
}

func TestRegistryThatKeepsPackagesElsewhere(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	routes := http.NewServeMux()
	routes.Handle("/modules.git/", h.handler(t))
	routes.HandleFunc("/wrapped", func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "signature=hunter2", r.URL.RawQuery)
		files := zip.NewWriter(w)
		defer files.Close()
		file, _ := files.Create("db-1a2b/modules/db/main.tofu")
		fmt.Fprint(file, "db\n")
	})
	routes.HandleFunc("/cut.zip", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
		routes.ServeHTTP(w, r)
	}))
	defer elsewhere.Close()

	locations := map[string]string{
		"git":        "git::" + elsewhere.URL + "/modules.git?ref=v1",
		"redirected": "/away/wrapped//*?archive=zip&signature=hunter2",
		"cut":        elsewhere.URL + "/cut.zip?signature=hunter2",
		"local":      "git::file://" + h.dir,
		"bucket":     "s3::" + elsewhere.URL + "/db.zip",
	}
	registry := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer token", r.Header.Get("Authorization"))
		switch parts := strings.Split(r.URL.Path, "/"); {
		case parts[1] == ".well-known":
			fmt.Fprint(w, `{"modules.v1": "/v1/"}`)
		case parts[1] == "away":
			http.Redirect(w, r, elsewhere.URL+strings.TrimPrefix(r.URL.RequestURI(), "/away"), http.StatusFound)
		case parts[5] == "versions":
			fmt.Fprint(w, `{"modules": [{"versions": [{"version": "1.0.0"}]}]}`)
		default:
			fmt.Fprintf(w, `{"location": %q}`, locations[parts[3]])
		}
	}))
	defer registry.Close()
	read := func(name string) (*Module, error) {
		source := v1alpha2.ModuleSource{Source: registry.Listener.Addr().String() + "/acme/" + name + "/aws//modules/db"}
		return Fetch(t.Context(), source, Options{ServerURL: registry.URL, Token: "token", HTTP: registry.Client()})
	}

	for _, name := range []string{"git", "redirected"} {
		module, err := read(name)
		require.NoError(t, err)
		assert.Equal(t, "db\n", string(module.Files["main.tofu"]))
	}
	_, err := read("cut")
	requireTemporary(t, err)
	assert.NotContains(t, err.Error(), "hunter2")
	_, err = read("local")
	requireInvalid(t, err, "a repository on this machine")
	_, err = read("bucket")
	requireInvalid(t, err, "s3::")
}
