package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/loam-iac/loam/api/crds"
	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/internal/format/manifest"
	"github.com/loam-iac/loam/internal/operator/offering/schema"
)

// readOffering returns the one Offering among a file's documents. The name - stands for standard input.
func readOffering(stdin io.Reader, name string) (*v1alpha1.Offering, error) {
	var text []byte
	var err error
	if name == "-" {
		name = "standard input"
		text, err = io.ReadAll(stdin)
	} else {
		text, err = os.ReadFile(name)
	}
	if err != nil {
		return nil, fmt.Errorf("--file: %w", err)
	}
	offering, err := parseOffering(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return offering, nil
}

func parseOffering(text []byte) (*v1alpha1.Offering, error) {
	var documents [][]byte
	err := manifest.Each(bytes.NewReader(text), func(o manifest.Object) error {
		if o.APIVersion == v1alpha1.GroupVersion.String() && o.Kind == "Offering" {
			documents = append(documents, o.JSON)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, fmt.Errorf("it must hold one Offering of %s, and holds %d", v1alpha1.GroupVersion, len(documents))
	}
	if err := checkOffering(documents[0]); err != nil {
		return nil, err
	}
	offering := &v1alpha1.Offering{}
	if err := json.Unmarshal(documents[0], offering); err != nil {
		return nil, err
	}
	if offering.Name == "" {
		return nil, errors.New("metadata.name: it is required")
	}
	return offering, nil
}

// checkOffering refuses the spec that an API server would.
func checkOffering(document []byte) error {
	var fields struct{ Spec v1alpha1.InstanceSpec }
	if err := json.Unmarshal(document, &fields); err != nil {
		return errors.New("spec: it must be a mapping")
	}
	all, err := crds.All()
	if err != nil {
		return err
	}
	at := slices.IndexFunc(all, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd.Spec.Names.Kind == "Offering" })
	checker, err := schema.NewChecker(all[at])
	if err != nil {
		return err
	}
	return checker.Check(fields.Spec)
}
