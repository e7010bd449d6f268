package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/loam-iac/loam/internal/format/hclvalue"
)

func readFile(files fs.FS, name string) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, pathless(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if len(text) > MaxFileSize {
		return nil, fmt.Errorf("it is larger than %d MiB", MaxFileSize>>20)
	}
	return text, pathless(err)
}

// pathless drops the path from an error, which is not the one that the Stack's author knows.
func pathless(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// parseFile reads HCL, or its JSON form.
func parseFile(files fs.FS, name, shownAs string) (*hcl.File, hcl.Diagnostics) {
	text, err := readFile(files, name)
	switch {
	case err != nil:
		return nil, refusal(nil, "Unreadable file", "%s: %v.", shownAs, err)
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return nil, refusal(nil, "File is not UTF-8", "Save %s as UTF-8.", shownAs)
	}
	if diags := hclvalue.CheckFile(text, shownAs); diags != nil {
		return nil, diags
	}
	if strings.HasSuffix(name, ".json") {
		return hcljson.Parse(bytes.TrimPrefix(text, []byte("\ufeff")), shownAs)
	}
	// The engine keeps a heredoc's line ends, so a checkout on Windows would change every such value.
	return hclsyntax.ParseConfig(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), shownAs, hcl.InitialPos)
}
