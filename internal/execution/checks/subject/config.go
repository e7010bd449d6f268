package subject

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/loam-iac/loam/internal/format/hclvalue"
	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/protocol/check"
)

// Config is the files that the engine loads. All its paths are from Dir on, with slashes.
type Config struct {
	Dir string
	// Root is the root module's directory.
	Root string
	// Calls are the directories of the modules, by the names of the calls that lead to them, joined with dots.
	Calls map[string]string
	// Files are in the order in which the engine loads those of one directory.
	Files []*File
	// Added are the files that tagging wrote.
	Added []*File
}

// File is one configuration file.
type File struct {
	Path   string
	Text   []byte
	Blocks hcl.Blocks
}

var topLevel = hclvalue.Blocks("resource", "data", "module", "provider", "variable", "output", "terraform", "locals")

// ReadConfig reads the modules' files, but for those in skip. tofu says whether .tofu files count.
func ReadConfig(dir, root string, calls map[string]string, tofu bool, skip []string) (*Config, error) {
	c := &Config{Dir: dir, Root: root, Calls: calls}
	for _, module := range c.Dirs() {
		entries, err := os.ReadDir(filepath.Join(dir, module))
		if err != nil {
			return nil, err
		}
		for _, base := range tffile.Loaded(entries, tofu) {
			name := path.Join(module, base)
			if slices.Contains(skip, name) {
				continue
			}
			text, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				return nil, err
			}
			c.Files = append(c.Files, parse(name, text))
		}
	}
	return c, nil
}

// parse takes what it can: the engine has the last word on syntax.
func parse(name string, text []byte) *File {
	var file *hcl.File
	if path.Ext(name) == ".json" {
		file, _ = hcljson.Parse(text, name)
	} else {
		file, _ = hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	}
	content, _, _ := file.Body.PartialContent(topLevel)
	return &File{Path: name, Text: text, Blocks: content.Blocks}
}

// IsOverride tells whether the file amends the blocks of others.
func (f *File) IsOverride() bool { return tffile.IsOverride(f.Path) }

// Dirs returns each module's directory once.
func (c *Config) Dirs() []string {
	dirs := slices.AppendSeq([]string{c.Root}, maps.Values(c.Calls))
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// FilesIn returns the files of one module.
func (c *Config) FilesIn(dir string) []*File {
	return slices.DeleteFunc(slices.Clone(c.Files), func(f *File) bool { return path.Dir(f.Path) != dir })
}

var (
	instanceKey     = regexp.MustCompile(`\[(\d+|"(\\.|[^"\\])*")\]`)
	resourceAddress = regexp.MustCompile(`^((?:module\.[^.]+\.)*)(data\.)?([^.]+)\.([^.]+)$`)
)

// Place returns the finding with the file and line of its resource's block.
func (c *Config) Place(f check.Finding) check.Finding {
	match := resourceAddress.FindStringSubmatch(instanceKey.ReplaceAllString(f.Resource, ""))
	if match == nil {
		return f
	}
	var names []string
	for i, step := range strings.Split(match[1], ".") {
		if i%2 == 1 {
			names = append(names, step)
		}
	}
	dir := c.Root
	if len(names) > 0 {
		dir = c.Calls[strings.Join(names, ".")]
	}
	for _, file := range c.FilesIn(dir) {
		for _, block := range file.Blocks {
			if addressOf(block) == match[2]+match[3]+"."+match[4] && !file.IsOverride() {
				f.File, f.Line = file.Path, block.DefRange.Start.Line
			}
		}
	}
	return f
}

func addressOf(block *hcl.Block) string {
	switch block.Type {
	case "resource":
		return strings.Join(block.Labels, ".")
	case "data", "module":
		return block.Type + "." + strings.Join(block.Labels, ".")
	}
	return ""
}

// AddressesAt returns the address of the block around a line, in each call of the file's module.
func (c *Config) AddressesAt(file *File, line int) (addresses []string) {
	for _, block := range file.Blocks {
		body, native := block.Body.(*hclsyntax.Body)
		if !native || addressOf(block) == "" || line < block.DefRange.Start.Line || line > body.EndRange.End.Line {
			continue
		}
		if path.Dir(file.Path) == c.Root {
			addresses = append(addresses, addressOf(block))
		}
		for key, dir := range c.Calls {
			if dir == path.Dir(file.Path) {
				addresses = append(addresses, "module."+strings.ReplaceAll(key, ".", ".module.")+"."+addressOf(block))
			}
		}
	}
	slices.Sort(addresses)
	return addresses
}
