package cli

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"

	slug "github.com/hashicorp/go-slug"

	"github.com/loam-iac/loam/internal/format/tffile"
)

// privateFile matches what would publish a secret to the whole organization.
var privateFile = regexp.MustCompile(
	`(^|/)(\.loam|\.terraform)(/|$)|\.tfstate([./]|$)|(^|/)terraform\.tfvars(\.json)?$|\.auto\.tfvars(\.json)?$`)

// packModule packs a directory as the engines do for a run, and then leaves more out.
func packModule(dir string) (*bytes.Buffer, error) {
	var all, kept bytes.Buffer
	if _, err := slug.Pack(dir, &all, true); err != nil {
		return nil, fmt.Errorf("packing %s: %w", dir, err)
	}
	unzipped, err := gzip.NewReader(&all)
	if err != nil {
		return nil, err
	}
	zipped := gzip.NewWriter(&kept)
	from, to, isModule := tar.NewReader(unzipped), tar.NewWriter(zipped), false
	for {
		entry, err := from.Next()
		switch {
		case errors.Is(err, io.EOF) && !isModule:
			return nil, fmt.Errorf("%s has no .tf or .tofu files", dir)
		case errors.Is(err, io.EOF):
			return &kept, errors.Join(to.Close(), zipped.Close())
		case err != nil:
			return nil, err
		case privateFile.MatchString(entry.Name):
			continue
		}
		isModule = isModule || tffile.IsConfiguration(entry.Name)
		if err := to.WriteHeader(entry); err != nil {
			return nil, err
		}
		if _, err := io.Copy(to, from); err != nil {
			return nil, err
		}
	}
}
