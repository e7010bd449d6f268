package runs

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// Resources lists what a workspace's current state manages, in the state's order. Search is part of an address, in any case.
// The version is nil if there is none.
func Resources(
	s *session.Session, workspaceID, search string, page model.Page,
) (version *model.StateVersion, list model.List[tffile.Resource], err error) {
	w, err := s.Workspace(workspaceID, model.ReadState)
	if err != nil || w.CurrentStateID == "" {
		return nil, list, err
	}
	if version, err = store.StateVersions.Get(s.Tx, w.CurrentStateID); err != nil {
		return nil, list, err
	}
	if version.Unreadable() {
		return nil, list, errUnreadable(version)
	}
	p := &resourcePage{Page: page, search: strings.ToLower(search)}
	blobID, read := version.ReadableBlobID(), p.readState
	if version.Listing != nil {
		blobID, read = version.Listing.BlobID, p.readListing
	}
	content, err := s.Content(blobID)
	if err != nil {
		return nil, list, err
	}
	list, err = session.Outside(s, "the resources of "+blobID, func(ctx context.Context) (model.List[tffile.Resource], error) {
		err := read(version.Listing, func(offset int64) io.Reader { return s.Service.Store.Download(ctx, content.Blob, offset) })
		return p.list, err
	})
	return version, list, err
}

// resourcePage picks one page from the resources that it is shown, and counts them.
type resourcePage struct {
	model.Page
	search string
	list   model.List[tffile.Resource]
}

func (p *resourcePage) visit(resource *tffile.Resource) error {
	if strings.Contains(strings.ToLower(resource.Address), p.search) {
		if p.list.Total >= p.Offset() && len(p.list.Items) < p.Size {
			p.list.Items = append(p.list.Items, resource)
		}
		p.list.Total++
	}
	return nil
}

func (p *resourcePage) readState(_ *model.Listing, from func(offset int64) io.Reader) error {
	_, err := model.ScanState(from(0), p.visit)
	return err
}

// readListing decodes only the page's own lines, unless it has to search.
func (p *resourcePage) readListing(listing *model.Listing, from func(offset int64) io.Reader) error {
	first, end := min(p.Offset(), listing.Total), min(p.Offset()+p.Size, listing.Total)
	if p.search != "" {
		first, end = 0, listing.Total
	}
	p.list.Total = first
	if first == end {
		return nil
	}
	lines := bufio.NewScanner(from(listing.Marks[first/model.ListingStride]))
	lines.Buffer(nil, session.MaxState)
	for number := first - first%model.ListingStride; number < end; number++ {
		if !lines.Scan() {
			return fmt.Errorf("reading line %d of %s: %w", number, listing.BlobID, errors.Join(io.ErrUnexpectedEOF, lines.Err()))
		}
		if number < first {
			continue
		}
		resource := new(tffile.Resource)
		if err := json.Unmarshal(lines.Bytes(), resource); err != nil {
			return errors.Join(lines.Err(), err)
		}
		_ = p.visit(resource)
	}
	if p.search == "" {
		p.list.Total = listing.Total
	}
	return nil
}
