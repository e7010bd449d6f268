package review

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/loam-iac/loam/internal/format/plaintext"
)

const (
	// smallestShare is the least room in which an entry's details are worth showing.
	smallestShare = 1500
	// closingRoom is for the lines that say what was left out.
	closingRoom = 200
	longestName = 200
)

// Markdown has at most limit bytes, if that is some thousands. What others have written is all inside code, where it can
// neither become markup, nor mention anybody, nor be a command to GitLab.
func (r Report) Markdown(limit int) string {
	r = r.Sorted()
	var text strings.Builder
	fmt.Fprintf(&text, "### %s\n\n**%s**\n", r.Title, r.Summary())
	if cost := r.cost(); cost != nil {
		fmt.Fprintf(&text, "\nCost: %s\n", cost)
	}
	if r.Note != "" {
		fmt.Fprintf(&text, "\n%s\n", r.Note)
	}
	if len(r.Entries) > 0 {
		r.writeTable(&text, limit/3)
	}
	r.writeDetails(&text, limit-closingRoom)
	return text.String()
}

func (r Report) writeTable(text *strings.Builder, limit int) {
	text.WriteString("\n| Name | Result | Changes | Cost | Findings |\n|---|---|---|---|---|\n")
	for i, e := range r.Entries {
		findings := ""
		if e.FindingCount > 0 {
			findings = fmt.Sprint(e.FindingCount)
		}
		row := fmt.Sprintf("| %s | %s | %s | %s | %s |\n", e.link(), e.State, e.Counts, e.Cost, findings)
		if text.Len()+len(row) > limit {
			fmt.Fprintf(text, "\nNot in the table: %s.\n", Report{Entries: r.Entries[i:]}.Summary())
			return
		}
		text.WriteString(row)
	}
}

// writeDetails gives each entry an even share of the room that those before it have left.
func (r Report) writeDetails(text *strings.Builder, limit int) {
	var detailed []Entry
	for _, e := range r.Entries {
		if e.remarks() != "" || e.Diff != "" {
			detailed = append(detailed, e)
		}
	}
	for i, e := range detailed {
		room, left := limit-text.Len(), len(detailed)-i
		if room < smallestShare {
			fmt.Fprintf(text, "\nThere is no room for the details of %d more. Their runs have them.\n", left)
			return
		}
		text.WriteString(e.details(max(room/left, smallestShare)))
	}
}

func (e Entry) details(room int) string {
	const opening, closing = "\n<details><summary>Plan</summary>\n", "\n</details>\n"
	text := "\n#### " + e.link() + "\n"
	if remarks := e.remarks(); remarks != "" {
		share := room - len(text)
		if e.Diff != "" {
			share /= 2
		}
		text += block("text", remarks, share, func(line string) string { return indent + line })
	}
	if e.Diff != "" {
		text += opening + block("diff", e.Diff, room-len(text)-len(opening)-len(closing), colourable) + closing
	}
	return text
}

func (e Entry) link() string {
	name := "`" + strings.NewReplacer("`", "'", "|", "¦").Replace(plaintext.Shorten(plaintext.Line(e.Name), longestName)) + "`"
	address, err := url.Parse(e.URL)
	if err != nil || address.Host == "" || len(e.URL) > 2*longestName {
		return name
	}
	return fmt.Sprintf("[%s](%s)", name, strings.NewReplacer("(", "%28", ")", "%29", "|", "%7C", " ", "%20").Replace(address.String()))
}

// indent is deep enough that no line behind it can end a block of code.
const indent = "    "

// colourable moves a line's sign to its start, where hosts look for it. Like indent, that keeps the line inside its block.
func colourable(line string) string {
	rest := strings.TrimLeft(line, " ")
	margin := line[:len(line)-len(rest)]
	switch sign, words, _ := strings.Cut(rest, " "); sign {
	case "+", "-":
		return sign + indent[1:] + margin + "  " + words
	case "~":
		return "!" + indent[1:] + margin + "  " + words
	case "-/+":
		return "-" + indent[1:] + line
	}
	return indent + line
}

// block puts as many lines as fit into a block of code.
func block(language, content string, room int, margin func(line string) string) string {
	const longestLine, cutNote, fence = 1000, indent + "… (cut)\n", "```"
	var text strings.Builder
	text.WriteString("\n" + fence + language + "\n")
	for line := range strings.Lines(strings.TrimRight(plaintext.Clean(content), "\n")) {
		line = margin(plaintext.Shorten(strings.TrimSuffix(line, "\n"), min(longestLine, max(room/2, longestName)))) + "\n"
		if text.Len()+len(line)+len(cutNote)+len(fence)+1 > room {
			text.WriteString(cutNote)
			break
		}
		text.WriteString(line)
	}
	return text.String() + fence + "\n"
}
