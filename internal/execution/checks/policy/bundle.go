package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsimple"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"

	"github.com/loam-iac/loam/internal/format/archive"
	"github.com/loam-iac/loam/internal/format/hclvalue"
	"github.com/loam-iac/loam/internal/protocol/check"
)

// indexFile lists a bundle's policies, as in HCP Terraform.
const indexFile = "policies.hcl"

var bundleLimits = archive.Limits{Bytes: 256 << 20, Entries: 20_000}

// maxBundleText bounds the files that are parsed, which take many times their size in memory.
const maxBundleText = 32 << 20

// bundle is the files of one policy path.
type bundle struct {
	sources map[string]string
	data    ast.Object
	index   []indexEntry
	// entries and bytes count what has been read.
	entries int
	bytes   int64
}

type indexEntry struct {
	Name        string            `hcl:"name,label"`
	Query       string            `hcl:"query"`
	Enforcement check.Enforcement `hcl:"enforcement_level,optional"`
	Description string            `hcl:"description,optional"`
}

// readBundle reads a directory, an archive or a single file.
func readBundle(place, scratch string) (*bundle, error) {
	info, err := os.Stat(place)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	b := &bundle{sources: map[string]string{}, data: ast.NewObject()}
	if !info.IsDir() && filepath.Ext(place) == ".rego" {
		return b, b.add(os.DirFS(filepath.Dir(place)), filepath.Base(place))
	}
	if !info.IsDir() {
		if place, err = unpack(place, scratch); err != nil {
			return nil, err
		}
	}
	err = b.addDir(os.DirFS(place), ".")
	if err == nil && len(b.sources) == 0 {
		err = errors.New("it holds no .rego file")
	}
	return b, err
}

func unpack(file, scratch string) (string, error) {
	dir, err := os.MkdirTemp(scratch, "bundle")
	if err != nil {
		return "", err
	}
	if err := archive.Extract(file, dir, bundleLimits); err != nil {
		return "", fmt.Errorf("it is not a directory, a .rego file, a .zip or a gzipped tar that can be read: %w", err)
	}
	// An archive of a directory has its index one level down.
	if nested, _ := fs.Glob(os.DirFS(dir), "*/"+indexFile); len(nested) == 1 && !exists(filepath.Join(dir, indexFile)) {
		return filepath.Join(dir, path.Dir(nested[0])), nil
	}
	return dir, nil
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// addDir follows links, as a mounted ConfigMap's directories are. The system ends a circle of them with an error.
func (b *bundle) addDir(files fs.FS, dir string) error {
	entries, err := fs.ReadDir(files, dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if entry.Name()[0] == '.' || name == "__MACOSX" || strings.HasSuffix(name, "_test.rego") {
			continue
		}
		if b.entries++; b.entries > bundleLimits.Entries {
			return fmt.Errorf("it has more than %d entries", bundleLimits.Entries)
		}
		info, err := fs.Stat(files, name)
		if err == nil && info.IsDir() {
			err = b.addDir(files, name)
		} else if err == nil || errors.Is(err, fs.ErrNotExist) {
			err = b.add(files, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bundle) add(files fs.FS, name string) error {
	isData := path.Base(name) == "data.json" || path.Base(name) == "data.yaml" || path.Base(name) == "data.yml"
	if path.Ext(name) != ".rego" && name != indexFile && !isData {
		return nil
	}
	info, err := fs.Stat(files, name)
	if err != nil {
		return err
	}
	if b.bytes += info.Size(); b.bytes > maxBundleText {
		return fmt.Errorf("with %s, its Rego and data are larger than %d MiB", name, maxBundleText>>20)
	}
	text, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	switch text = bytes.TrimPrefix(text, []byte("\ufeff")); {
	case isData:
		return b.addData(name, text)
	case name == indexFile:
		return b.addIndex(text)
	}
	b.sources[name] = string(text)
	return nil
}

// addData puts a file's content at the place of its directory within "data".
func (b *bundle) addData(name string, text []byte) error {
	var content any
	if err := util.Unmarshal(text, &content); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	value, err := ast.InterfaceToValue(content)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		value = ast.NewObject(ast.Item(ast.StringTerm(path.Base(dir)), ast.NewTerm(value)))
	}
	object, ok := value.(ast.Object)
	if ok {
		b.data, ok = b.data.Merge(object)
	}
	if !ok {
		return fmt.Errorf("%s is not an object, or sets what another data file sets", name)
	}
	return nil
}

func (b *bundle) addIndex(text []byte) error {
	var index struct {
		Policies []indexEntry `hcl:"policy,block"`
	}
	if diags := hclvalue.CheckFile(text, indexFile); diags != nil {
		return diags
	}
	if err := hclsimple.Decode(indexFile, text, nil, &index); err != nil {
		return err
	}
	for _, entry := range index.Policies {
		switch entry.Enforcement {
		case "":
			entry.Enforcement = check.Advisory
		case check.Advisory, check.Mandatory:
		default:
			return fmt.Errorf("%s: policy %q: enforcement_level %q is not one of advisory, mandatory", indexFile, entry.Name, entry.Enforcement)
		}
		b.index = append(b.index, entry)
	}
	return nil
}
