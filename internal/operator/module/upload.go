package module

import (
	"bytes"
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

// Upload returns the ID of a configuration version that holds the revision, once that can be run.
func (c *Call) Upload(ctx context.Context) (string, error) {
	if _, err := generate(c.Spec, c.Values); err != nil {
		return "", err
	}
	if c.AwaitVariables != nil {
		if err := c.AwaitVariables(ctx); err != nil {
			return "", err
		}
	}
	return c.upload(ctx)
}

func (c *Call) upload(ctx context.Context) (string, error) {
	if cv := c.Status.ConfigurationVersion; cv == nil || cv.Revision != c.Revision {
		archive, err := Archive(c.Spec, c.Values, c.Workspace, c.Now())
		if err != nil {
			return "", err
		}
		created, err := c.TFE.CreatePinnedConfiguration(ctx, c.Workspace.ID, c.Pin, c.Speculative)
		if err != nil {
			return "", fmt.Errorf("creating a configuration version: %w", err)
		}
		if err := c.TFE.ConfigurationVersions.UploadTarGzip(ctx, created.UploadURL, bytes.NewReader(archive)); err != nil {
			return "", fmt.Errorf("uploading %s: %w", created.ID, err)
		}
		c.Status.ConfigurationVersion = &v1alpha2.ConfigurationVersionStatus{
			ID: created.ID, Status: string(created.Status), Revision: c.Revision,
		}
	}

	cv := c.Status.ConfigurationVersion
	if cv.Status == string(tfe.ConfigurationUploaded) {
		return cv.ID, nil
	}
	remote, err := c.TFE.ConfigurationVersions.Read(ctx, cv.ID)
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", cv.ID, err)
	}
	switch cv.Status = string(remote.Status); remote.Status {
	case tfe.ConfigurationUploaded:
		return cv.ID, nil
	case tfe.ConfigurationErrored, tfe.ConfigurationArchived:
		c.Status.ConfigurationVersion = nil
		return "", fmt.Errorf("configuration version %s is %s: %s", cv.ID, cv.Status, remote.ErrorMessage)
	}
	c.Poll()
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
