package hclvalue

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// The parsers and the evaluator recurse, and no program can recover from a stack that overflows.
const (
	maxNesting = 200
	// maxOperators counts whatever nests without brackets.
	maxOperators = 20_000
	// maxSigns counts words and other signs. Each may be a token, which costs the lexer some hundred bytes.
	maxSigns = 1_000_000
	// maxUnclosed counts the brackets in strings and comments too, so it can be checked before the lexer runs.
	maxUnclosed = 10_000
)

// CheckFile refuses a file that is too costly to parse. It is HCL, or JSON if its name says so.
func CheckFile(text []byte, name string) hcl.Diagnostics {
	if diags := checkBytes(text, name); diags != nil {
		return diags
	}
	if !strings.HasSuffix(name, ".json") {
		tokens, _ := hclsyntax.LexConfig(text, name, hcl.InitialPos) // The parser reports the same.
		return checkTokens(tokens, name)
	}
	if at := tooDeepInJSON(text); at >= 0 {
		return tooDeep(name, lineAt(text, at))
	}
	return nil
}

// CheckTemplate is CheckFile for a template.
func CheckTemplate(text []byte, name string) hcl.Diagnostics {
	if diags := checkBytes(text, name); diags != nil {
		return diags
	}
	tokens, _ := hclsyntax.LexTemplate(text, name, hcl.InitialPos) // The parser reports the same.
	return checkTokens(tokens, name)
}

func checkBytes(text []byte, name string) hcl.Diagnostics {
	signs, unclosed, inWord := 0, 0, false
	for at, c := range text {
		isWordy := c == '_' || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
		if c != ' ' && (!isWordy || !inWord) {
			signs++
		}
		switch inWord = isWordy; c {
		case '(', '[', '{':
			unclosed++
		case ')', ']', '}':
			unclosed = max(unclosed-1, 0)
		}
		if signs > maxSigns {
			return tooComplex("%s: a file has at most %d words and signs.", name, maxSigns)
		} else if unclosed > maxUnclosed {
			return tooDeep(name, lineAt(text, at))
		}
	}
	return nil
}

func checkTokens(tokens hclsyntax.Tokens, name string) hcl.Diagnostics {
	depth, operators, indexed := 0, 0, false
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenDot, hclsyntax.TokenIdent, hclsyntax.TokenNumberLit, hclsyntax.TokenNewline, hclsyntax.TokenComment:
			continue // A chain of indexes, as in a[b].c[d], goes on across these.
		case hclsyntax.TokenOBrace, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp:
			depth++
		case hclsyntax.TokenOBrack:
			if depth++; indexed {
				operators++
			}
		case hclsyntax.TokenTemplateControl:
			depth, operators = depth+1, operators+1
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			depth = max(depth-1, 0)
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenQuestion, hclsyntax.TokenPlus, hclsyntax.TokenStar,
			hclsyntax.TokenSlash, hclsyntax.TokenPercent, hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual,
			hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
			operators++
		}
		if indexed = token.Type == hclsyntax.TokenCBrack; depth > maxNesting || operators > maxOperators {
			return tooDeep(name, token.Range.Start.Line)
		}
	}
	return nil
}

// tooDeepInJSON returns the offset of the bracket that is one level too many, or -1. It goes on past
// errors, as HCL's parser does.
func tooDeepInJSON(text []byte) int {
	var closers []byte
	inString, escaped := false, false
	for at, c := range text {
		switch {
		case inString:
			inString, escaped = c >= ' ' && (c != '"' || escaped), c == '\\' && !escaped
		case c == '"':
			inString, escaped = true, false
		case c == '[':
			closers = append(closers, ']')
		case c == '{':
			closers = append(closers, '}')
		case len(closers) > 0 && c == closers[len(closers)-1]:
			closers = closers[:len(closers)-1]
		}
		if len(closers) > maxNesting {
			return at
		}
	}
	return -1
}

func lineAt(text []byte, offset int) int { return bytes.Count(text[:offset], []byte("\n")) + 1 }

func tooDeep(name string, line int) hcl.Diagnostics {
	return tooComplex("%s, line %d: a file has at most %d levels of brackets and %d operators.", name, line, maxNesting, maxOperators)
}

func tooComplex(format string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: "File is too complex", Detail: fmt.Sprintf(format, args...)}}
}
