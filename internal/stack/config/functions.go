package config

import (
	"encoding/base64"
	"errors"
	"io/fs"
	"maps"
	"path"
	"strings"

	"github.com/hashicorp/go-cty-funcs/cidr"
	"github.com/hashicorp/go-cty-funcs/crypto"
	"github.com/hashicorp/go-cty-funcs/encoding"
	"github.com/hashicorp/go-cty-funcs/uuid"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/loam-iac/loam/internal/format/hclvalue"
)

// pureFunctions are the engine's standard functions that need no file. Those that give another result at
// each call, such as timestamp and uuid, are left out: a Stack is evaluated many times in one run.
var pureFunctions = keepingLineage(map[string]function.Function{
	"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "log": stdlib.LogFunc, "max": stdlib.MaxFunc,
	"min": stdlib.MinFunc, "parseint": stdlib.ParseIntFunc, "pow": stdlib.PowFunc, "signum": stdlib.SignumFunc, "sum": sumFunc,

	"chomp": stdlib.ChompFunc, "format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc, "indent": stdlib.IndentFunc,
	"join": stdlib.JoinFunc, "lower": stdlib.LowerFunc, "regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc, "replace": replaceFunc,
	"split": stdlib.SplitFunc, "strrev": stdlib.ReverseFunc, "substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc, "trim": stdlib.TrimFunc,
	"trimprefix": stdlib.TrimPrefixFunc, "trimspace": stdlib.TrimSpaceFunc, "trimsuffix": stdlib.TrimSuffixFunc, "upper": stdlib.UpperFunc,
	"startswith": textTest(strings.HasPrefix), "endswith": textTest(strings.HasSuffix), "strcontains": textTest(strings.Contains),
	"basename": textFunc(path.Base), "dirname": textFunc(path.Dir),

	"alltrue": truthFunc(cty.True, cty.Value.And), "anytrue": truthFunc(cty.False, cty.Value.Or), "chunklist": stdlib.ChunklistFunc,
	"coalesce": coalesceFunc, "coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc,
	"contains": stdlib.ContainsFunc, "distinct": stdlib.DistinctFunc, "element": stdlib.ElementFunc, "flatten": stdlib.FlattenFunc,
	"index": indexFunc, "keys": stdlib.KeysFunc, "length": lengthFunc, "lookup": lookupFunc, "matchkeys": matchKeysFunc,
	"merge": stdlib.MergeFunc,
	"one":   oneFunc, "range": stdlib.RangeFunc, "reverse": stdlib.ReverseListFunc, "setintersection": stdlib.SetIntersectionFunc,
	"setproduct": stdlib.SetProductFunc, "setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc, "slice": stdlib.SliceFunc,
	"sort": stdlib.SortFunc, "transpose": transposeFunc, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,

	"base64decode": encoding.Base64DecodeFunc, "base64encode": encoding.Base64EncodeFunc, "urlencode": encoding.URLEncodeFunc,
	"csvdecode": stdlib.CSVDecodeFunc, "jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc,
	"yamldecode": yaml.YAMLDecodeFunc, "yamlencode": yaml.YAMLEncodeFunc, "formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc,

	"md5": crypto.Md5Func, "sha1": crypto.Sha1Func, "sha256": crypto.Sha256Func, "sha512": crypto.Sha512Func,
	"base64sha256": textFunc(hashes["base64sha256"]), "base64sha512": textFunc(hashes["base64sha512"]),
	"rsadecrypt": crypto.RsaDecryptFunc, "uuidv5": uuid.V5Func, "urldecode": urlDecodeFunc, "timecmp": timeCmpFunc,
	"cidrcontains": cidrContainsFunc,
	"cidrhost":     cidr.HostFunc, "cidrnetmask": cidr.NetmaskFunc, "cidrsubnet": cidr.SubnetFunc, "cidrsubnets": cidr.SubnetsFunc,

	"can": tryfunc.CanFunc, "try": tryfunc.TryFunc,
	"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
	"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)), "toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
	"tomap": stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),

	"sensitive":       hclvalue.MarkFunc(func(v cty.Value) cty.Value { return v.Mark(Sensitive) }),
	"nonsensitive":    hclvalue.MarkFunc(withoutSensitive),
	"issensitive":     hclvalue.MarkFunc(isSensitive),
	"ephemeralasnull": hclvalue.MarkFunc(ephemeralAsNull),
})

// functions adds those that read files, from a directory on.
func (s *Stack) functions(dir string) map[string]function.Function {
	read := func(name cty.Value) ([]byte, error) {
		text, err := readFile(s.files, path.Join(dir, name.AsString()))
		if path.IsAbs(name.AsString()) || errors.Is(err, fs.ErrInvalid) {
			err = errors.New("it is outside the Stack")
		}
		if err != nil {
			return nil, function.NewArgErrorf(0, "%s cannot be read: %w", name.AsString(), err)
		}
		return text, nil
	}
	reading := func(result func(text []byte, args []cty.Value) (cty.Value, error), more ...cty.Type) function.Function {
		return newFunc(func(args []cty.Value) (cty.Value, error) {
			text, err := read(args[0])
			if err != nil {
				return cty.NilVal, err
			}
			return result(text, args)
		}, append([]cty.Type{cty.String}, more...)...)
	}
	functions := maps.Clone(pureFunctions)
	functions["file"] = reading(func(text []byte, _ []cty.Value) (cty.Value, error) { return cty.StringVal(string(text)), nil })
	functions["filebase64"] = reading(func(text []byte, _ []cty.Value) (cty.Value, error) {
		return cty.StringVal(base64.StdEncoding.EncodeToString(text)), nil
	})
	for name, sum := range hashes {
		functions["file"+name] = reading(func(text []byte, _ []cty.Value) (cty.Value, error) { return cty.StringVal(sum(string(text))), nil })
	}
	functions["templatefile"] = reading(func(text []byte, args []cty.Value) (cty.Value, error) {
		return renderTemplate(text, args[0].AsString(), args[1])
	}, cty.DynamicPseudoType)
	functions["templatestring"] = newFunc(func(args []cty.Value) (cty.Value, error) {
		return renderTemplate([]byte(args[0].AsString()), "template", args[1])
	}, cty.String, cty.DynamicPseudoType)
	functions["fileexists"] = newFunc(func(args []cty.Value) (cty.Value, error) {
		_, err := read(args[0])
		return cty.BoolVal(err == nil), nil
	}, cty.String)
	return functions
}

func renderTemplate(text []byte, name string, variables cty.Value) (cty.Value, error) {
	if kind := variables.Type(); !kind.IsObjectType() && !kind.IsMapType() {
		return cty.NilVal, function.NewArgErrorf(1, "it must be an object")
	}
	if diags := hclvalue.CheckTemplate(text, name); diags != nil {
		return cty.NilVal, diags
	}
	template, diags := hclsyntax.ParseTemplate(text, name, hcl.InitialPos)
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	value, diags := template.Value(&hcl.EvalContext{Variables: variables.AsValueMap(), Functions: pureFunctions})
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	return value, nil
}
