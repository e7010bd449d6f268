package condition

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Message is a validation's error message, on one line.
type Message struct {
	// Text has an ellipsis for each part that is not known beforehand. It is empty if no part is.
	Text string
	// CEL gives the message with the variable in it. It is empty if the message has no place for that.
	CEL string
}

// piece is constant text, or else an expression that is not.
type piece struct {
	text       string
	expression hclsyntax.Expression
}

const (
	unknown    = "…"
	maxMessage = 1000
)

// Message translates an error_message.
func (v Variable) Message(message hclsyntax.Expression) Message {
	var text, format strings.Builder
	var args []string
	for _, p := range v.pieces(message) {
		if p.expression != nil {
			p.text = unknown
		}
		text.WriteString(p.text)
		if cel := v.textInCEL(p.expression); cel != "" {
			format.WriteString("%s")
			args = append(args, cel)
		} else {
			format.WriteString(strings.ReplaceAll(p.text, "%", "%%"))
		}
	}
	m := Message{Text: oneLine(text.String())}
	if m.Text == unknown {
		m.Text = ""
	}
	if runes := []rune(m.Text); len(runes) > maxMessage {
		m.Text = string(runes[:maxMessage]) + unknown
	} else if len(args) > 0 {
		m.CEL = strconv.Quote(oneLine(format.String())) + ".format([" + strings.Join(args, ", ") + "])"
	}
	return m
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (v Variable) pieces(message hclsyntax.Expression) []piece {
	var pieces []piece
	switch e := message.(type) {
	case *hclsyntax.TemplateExpr:
		for _, part := range e.Parts {
			pieces = append(pieces, v.piece(part))
		}
		return pieces
	case *hclsyntax.FunctionCallExpr:
		if e.Name == "format" && len(e.Args) > 0 {
			return v.formatted(v.piece(e.Args[0]).text, e.Args[1:])
		}
	}
	return []piece{v.piece(message)}
}

var verb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]`)

// formatted follows the verbs of format that only insert their argument.
func (v Variable) formatted(format string, args []hclsyntax.Expression) (pieces []piece) {
	between := verb.Split(format, -1)
	for i, found := range verb.FindAllString(format, -1) {
		pieces = append(pieces, piece{text: between[i]})
		switch {
		case found == "%%":
			pieces = append(pieces, piece{text: "%"})
			continue
		case len(args) > 0 && (found == "%s" || found == "%v" || found == "%d"):
			pieces = append(pieces, v.piece(args[0]))
		case len(args) > 0 && found == "%q":
			pieces = append(pieces, piece{text: `"`}, v.piece(args[0]), piece{text: `"`})
		default:
			pieces = append(pieces, piece{text: unknown})
		}
		args = args[min(1, len(args)):]
	}
	return append(pieces, piece{text: between[len(between)-1]})
}

func (v Variable) piece(expression hclsyntax.Expression) piece {
	if text, is := v.translator().textOf(expression); is {
		return piece{text: text}
	}
	return piece{expression: expression}
}

// textInCEL returns nothing unless an expression is text that CEL always has.
func (v Variable) textInCEL(expression hclsyntax.Expression) string {
	if expression == nil {
		return ""
	}
	t := v.translator()
	if result := t.evaluate(expression); t.reason == nil && len(result) == 1 && result[0].isField(cty.String) {
		return result[0].cel
	}
	return ""
}
