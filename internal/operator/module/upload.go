package module

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/operator/variables"
)

// ReasonUploading means that the server has yet to accept the generated configuration.
const ReasonUploading = "Uploading"

func (p *pass) declaredVariables() v1alpha2.Variables {
	list := make(v1alpha2.Variables, len(p.spec.Variables))
	for i, v := range p.spec.Variables {
		list[i] = v1alpha2.Variable{Name: v.Name, Value: v.Value, ValueFrom: v.ValueFrom, HCL: v.HCL, Sensitive: v.Sensitive}
	}
	return list
}

func (p *pass) resolveVariables(ctx context.Context) (err error) {
	p.values, err = variables.Resolve(ctx, p.Pass, variables.ModuleField, tfe.CategoryTerraform, p.declaredVariables())
	return err
}

// revision changes with everything that calls for a new run.
func revision(generation int64, values []variables.Value) string {
	return fmt.Sprintf("%d/%s", generation, variables.Revision(values))
}

// pin changes with everything that calls for fetching the module anew.
func pin(spec *v1alpha2.ModuleSpec) string {
	return reconcile.Digest(spec.Module.Source, spec.Module.Version, spec.RestartedAt)
}

// upgrade recognises what the HCP Terraform Operator uploaded and ran, so that neither is done again.
func upgrade(m *v1alpha2.Module) {
	cv, run := m.Status.ConfigurationVersion, m.Status.Run
	if cv == nil || cv.Revision != "" {
		return
	}
	cv.Revision = revision(m.Status.ObservedGeneration, nil)
	if run != nil && run.ID != "" && cmp.Or(run.ConfigurationVersion, cv.ID) == cv.ID {
		m.Status.RunRevision, run.Type = cv.Revision, v1alpha2.RunApply
		if run.ID == m.Status.DestroyRunID {
			run.Type = v1alpha2.RunDestroy
		}
	}
}

// upload returns the ID of a configuration version that holds the present revision.
func (p *pass) upload(ctx context.Context) (string, error) {
	want := revision(p.object.Generation, p.values)
	if cv := p.status.ConfigurationVersion; cv == nil || cv.Revision != want {
		archive, err := Archive(p.spec, p.values, p.workspace, p.Now())
		if err != nil {
			return "", err
		}
		created, err := p.TFE.CreatePinnedConfiguration(ctx, p.workspace.ID, pin(p.spec))
		if err != nil {
			return "", fmt.Errorf("creating a configuration version: %w", err)
		}
		if err := p.TFE.ConfigurationVersions.UploadTarGzip(ctx, created.UploadURL, bytes.NewReader(archive)); err != nil {
			return "", fmt.Errorf("uploading %s: %w", created.ID, err)
		}
		p.status.ConfigurationVersion = &v1alpha2.ConfigurationVersionStatus{ID: created.ID, Status: string(created.Status), Revision: want}
	}

	cv := p.status.ConfigurationVersion
	if cv.Status == string(tfe.ConfigurationUploaded) {
		return cv.ID, nil
	}
	remote, err := p.TFE.ConfigurationVersions.Read(ctx, cv.ID)
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", cv.ID, err)
	}
	switch cv.Status = string(remote.Status); remote.Status {
	case tfe.ConfigurationUploaded:
		return cv.ID, nil
	case tfe.ConfigurationErrored, tfe.ConfigurationArchived:
		p.status.ConfigurationVersion = nil
		return "", fmt.Errorf("configuration version %s is %s: %s", cv.ID, cv.Status, remote.ErrorMessage)
	}
	p.Poll()
	return "", reconcile.Wait(ReasonUploading, "Configuration version %s is %s", cv.ID, cv.Status)
}

// Archive packs a Module's root module where the workspace's working directory will find it.
func Archive(spec *v1alpha2.ModuleSpec, values []variables.Value, workspace *tfe.Workspace, now time.Time) ([]byte, error) {
	generated, err := generate(spec, values)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for name, content := range generated {
		files[strings.TrimPrefix(path.Join("/", workspace.WorkingDirectory, name), "/")] = content
	}
	return tfeclient.Pack(files, now)
}
