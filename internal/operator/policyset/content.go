package policyset

import (
	"bytes"
	"context"
	"fmt"
	"reflect"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

func (p *pass) checksChanges(ctx context.Context, set *tfe.PolicySet) ([]reconcile.Change, error) {
	if !p.TFE.IsLoam() {
		return nil, nil
	}
	have, err := p.TFE.PolicySetChecks(ctx, set.ID)
	if err != nil || reflect.DeepEqual(have, p.checks) {
		return nil, err
	}
	return []reconcile.Change{{Subject: "its checks", Deletes: !have.IsZero(), Apply: func(ctx context.Context) error {
		return p.TFE.SetPolicySetChecks(ctx, set.ID, p.checks)
	}}}, nil
}

// filesChanges uploads when the files have changed, or someone else has uploaded others.
func (p *pass) filesChanges(set *tfe.PolicySet) []reconcile.Change {
	digest, newest := reconcile.Digest(p.files), ""
	if set.NewestVersion != nil {
		newest = set.NewestVersion.ID
	}
	if newest == "" && len(p.files) == 0 {
		p.status.VersionID, p.status.FilesDigest = "", ""
		return nil
	}
	if newest == p.status.VersionID && digest == p.status.FilesDigest {
		return nil
	}
	return []reconcile.Change{{Subject: "its files", Deletes: newest != "", Apply: func(ctx context.Context) error {
		archive, err := tfeclient.Pack(p.files, p.Now())
		if err != nil {
			return err
		}
		version, err := p.TFE.PolicySetVersions.Create(ctx, set.ID)
		if err != nil {
			return err
		}
		url, _ := version.Links["upload"].(string)
		if err := p.TFE.ConfigurationVersions.UploadTarGzip(ctx, url, bytes.NewReader(archive)); err != nil {
			return fmt.Errorf("uploading %s: %w", version.ID, err)
		}
		p.status.VersionID, p.status.FilesDigest = version.ID, digest
		p.Event("Uploaded", "Uploaded %s", version.ID)
		return nil
	}}}
}

// awaitUpload is for the servers that read an upload only after they have taken it.
func (p *pass) awaitUpload(ctx context.Context) error {
	if p.status.VersionID == "" || p.TFE.IsLoam() {
		return nil
	}
	version, err := p.TFE.PolicySetVersions.Read(ctx, p.status.VersionID)
	switch {
	case err != nil || version.Status == tfe.PolicySetVersionReady:
		return err
	case version.Status == tfe.PolicySetVersionErrored:
		return reconcile.Stall(reconcile.ReasonRejected, "The server refuses the files: %s", version.ErrorMessage)
	}
	p.Poll()
	return reconcile.Wait("Preparing", "Version %s is %s", version.ID, version.Status)
}
