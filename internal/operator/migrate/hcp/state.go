package hcp

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// history returns the state versions that are or were current, oldest first.
func (c *Copy) history(ctx context.Context, server *tfeclient.Client, name string) ([]*tfe.StateVersion, error) {
	all, err := tfeclient.All(func(page tfe.ListOptions) (*tfe.StateVersionList, error) {
		return server.StateVersions.List(ctx, &tfe.StateVersionListOptions{ListOptions: page, Organization: c.org.Name, Workspace: name})
	})
	if err != nil {
		return nil, fmt.Errorf("listing its state versions: %w", err)
	}
	slices.Reverse(all)
	return slices.DeleteFunc(all, func(v *tfe.StateVersion) bool {
		return v.Status == tfe.StateVersionPending || v.Status == tfe.StateVersionDiscarded
	}), nil
}

// download reads the version again, since the link in a list may have expired. It is nil for one whose content the server has dropped.
func download(ctx context.Context, server *tfeclient.Client, id string) ([]byte, error) {
	version, err := server.StateVersions.Read(ctx, id)
	if err != nil || version.DownloadURL == "" {
		return nil, err
	}
	return server.StateVersions.Download(ctx, version.DownloadURL)
}

// copyHistory checks that the destination's history begins as the source's does, and adds the rest.
// Every version, copied now or before, is read back and compared.
func (c *Copy) copyHistory(ctx context.Context, w *workspace) error {
	want, err := c.history(ctx, c.from, w.Name)
	if err != nil {
		return err
	}
	have, err := c.history(ctx, c.to, w.Name)
	if err != nil {
		return err
	}
	w.StateVersions = 0
	for _, version := range want {
		state, err := download(ctx, c.from, version.ID)
		if err != nil {
			return fmt.Errorf("downloading %s: %w", version.ID, err)
		}
		if state == nil {
			c.leaveOut("workspace %q: state version %s, whose content the source does not give", w.Name, version.ID)
			continue
		}
		var copied *tfe.StateVersion
		if w.StateVersions < len(have) {
			copied = have[w.StateVersions]
		} else if copied, err = c.upload(ctx, w, version, state); err != nil {
			return fmt.Errorf("state version %s: %w", version.ID, err)
		}
		stored, err := download(ctx, c.to, copied.ID)
		if err != nil {
			return fmt.Errorf("reading %s back: %w", copied.ID, err)
		}
		sum, storedSum := sha256.Sum256(state), sha256.Sum256(stored)
		if sum != storedSum {
			return fmt.Errorf("the source's %s has SHA-256 %x, and the destination's %s in its place has %x: the two histories have parted",
				version.ID, sum, copied.ID, storedSum)
		}
		w.lastState, w.StateSHA256 = version.ID, fmt.Sprintf("%x", sum)
		w.StateVersions++
	}
	return nil
}

// checkSource comes after the whole copy, and before anything is let loose on it.
func (c *Copy) checkSource(ctx context.Context) error {
	for _, w := range c.workspaces {
		now, err := c.from.ReadWorkspace(ctx, w.SourceID)
		switch {
		case err != nil:
			return fmt.Errorf("reading workspace %q again: %w", w.Name, err)
		case now.CurrentRun != nil && !runs.Finished(now.CurrentRun.Status):
			return fmt.Errorf("workspace %q has started %s at the source meanwhile: let it end", w.Name, now.CurrentRun.ID)
		case now.CurrentStateVersion != nil && now.CurrentStateVersion.ID != w.lastState:
			return fmt.Errorf(
				"the current state of workspace %q, %s, is not the last that was copied: it is new, or the token may not download it",
				w.Name, now.CurrentStateVersion.ID)
		}
	}
	return nil
}

func (c *Copy) upload(ctx context.Context, w *workspace, version *tfe.StateVersion, state []byte) (*tfe.StateVersion, error) {
	if w.inUse {
		return nil, errors.New("it is new at the source, and the copy is in use: bring it over with tofu state push, if it is the one to keep")
	}
	// The API has no checksum of a download. One that was cut short or mixed up fails here.
	var file struct {
		Serial *int64 `json:"serial"`
	}
	if json.Unmarshal(state, &file) != nil || file.Serial == nil || *file.Serial != version.Serial {
		return nil, fmt.Errorf("what the source sent is not a state with serial %d", version.Serial)
	}
	// Force, because a history may hold a change of lineage or an older serial. The state goes in the request, so that it is
	// stored whole or not at all.
	return c.to.StateVersions.Create(ctx, w.ID, tfe.StateVersionCreateOptions{
		Serial: file.Serial, MD5: new(fmt.Sprintf("%x", md5.Sum(state))),
		State: new(base64.StdEncoding.EncodeToString(state)), Force: new(true),
	})
}

// copyConfiguration lets the copy plan and destroy before anything is uploaded to it.
func (c *Copy) copyConfiguration(ctx context.Context, w *workspace) error {
	current := w.source.CurrentConfigurationVersion
	if current == nil || w.inUse {
		return nil
	}
	archive, err := c.from.ConfigurationVersions.Download(ctx, current.ID)
	if tfeclient.Refused(err) {
		c.leaveOut("workspace %q: its current configuration, which the source does not give", w.Name)
		return nil
	}
	if err != nil {
		return fmt.Errorf("downloading %s: %w", current.ID, err)
	}
	if have := w.copy.CurrentConfigurationVersion; have != nil {
		if stored, err := c.to.ConfigurationVersions.Download(ctx, have.ID); err != nil || bytes.Equal(stored, archive) {
			c.ids[current.ID] = have.ID
			return err
		}
	}
	c.ids[current.ID], err = c.to.UploadConfiguration(ctx, w.ID, false, bytes.NewReader(archive))
	return err
}
