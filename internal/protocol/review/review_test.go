package review_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/internal/protocol/review"
)

func change(address, value string, actions ...string) tffile.ResourceChange {
	return tffile.ResourceChange{
		Address: address, Type: "thing", Name: "it",
		Change: &tffile.ValueChange{Actions: actions, Before: map[string]any{"v": "old"}, After: map[string]any{"v": value}},
	}
}

func entry(name string, changes ...tffile.ResourceChange) review.Entry {
	found := review.Gatherer{Listed: 20, LongestDiff: 60_000}
	found.AddPlan("", &tffile.Plan{ResourceChanges: changes})
	e := found.Entry()
	e.Name, e.URL, e.State = name, "https://loam.example.com/app/acme/web/runs/run-1", review.Changed
	return e
}

func TestWhatIsLostComesFirst(t *testing.T) {
	found := review.Gatherer{Listed: 20, LongestDiff: 60_000}
	found.AddPlan("component.db", &tffile.Plan{ResourceChanges: []tffile.ResourceChange{
		change("thing.new", "a", "create"), change("thing.swapped", "b", "delete", "create"), change("thing.same", "old", "no-op"),
	}})
	found.AddFindings("", []check.Result{{Check: check.KindTags, Status: check.Errored, Reason: "no schema"}})
	found.AddCost(&check.Estimate{Currency: "USD", Before: 10, After: 22.5}, 1)
	lossy := found.Entry()
	lossy.Name, lossy.State = "zone", review.Changed
	report := review.Report{Title: "Plan", Entries: []review.Entry{entry("app", change("thing.a", "x", "update")), lossy}}

	require.Equal(t, "2 changed: 1 to replace, 1 to change, 1 to add", report.Summary())
	for _, shown := range []string{report.Markdown(60_000), report.Text()} {
		require.Less(t, strings.Index(shown, "zone"), strings.Index(shown, "app"))
		require.Less(t, strings.Index(shown, "thing.swapped must be replaced"), strings.Index(shown, "thing.new will be created"))
		require.Contains(t, shown, "replace  component.db.thing.swapped")
		require.Contains(t, shown, "+12.50 USD a month, and 1 not priced")
		require.Contains(t, shown, "It could not run: no schema")
	}
	require.NotContains(t, report.WithoutDetails().Markdown(60_000), "thing")
}

func TestAThousandEntriesFit(t *testing.T) {
	var report review.Report
	for n := range 1000 {
		report.Entries = append(report.Entries, entry(fmt.Sprint("w", n), change("thing.a", strings.Repeat("é\n", 3000), "update")))
	}
	report.Entries[777] = entry("w777", change("thing.precious", "", "delete"))
	for _, limit := range []int{5000, 60_000} {
		shown := report.Markdown(limit)
		require.LessOrEqual(t, len(shown), limit)
		require.Contains(t, shown, "1000 changed: 1 to destroy, 999 to change")
		require.Contains(t, shown, "destroy  thing.precious")
		require.Contains(t, shown, "There is no room for the details of")
	}
}

// outsideCode returns what a CommonMark parser takes for prose or for HTML.
func outsideCode(markdown string) string {
	var outside strings.Builder
	source := []byte(markdown)
	document := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, _ bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.CodeSpan, *ast.FencedCodeBlock:
			return ast.WalkSkipChildren, nil
		case *ast.Text:
			outside.Write(node.Value(source))
		case *ast.RawHTML:
			outside.Write(node.Segments.Value(source))
		case *ast.HTMLBlock:
			outside.Write(node.Lines().Value(source))
		}
		return ast.WalkContinue, nil
	})
	return outside.String()
}

func TestOthersTextStaysInsideCode(t *testing.T) {
	pieces := []string{
		"@everyone", "\n", "\r", "\n```\n", "```", "`", "~~~", "</details>", "<b>", "|", "\\", "\n/merge\n", " ", "+ ", "- ", "](", "\x1b[2J",
		"\u2028", "\t", ">>>",
	}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		hostile := func() (text string) {
			for range random.IntN(12) {
				text += pieces[random.IntN(len(pieces))]
			}
			return text + "@everyone"
		}
		e := entry(hostile(), change(hostile(), hostile(), "delete", "create"))
		e.Message, e.Diff, e.Cost = hostile(), e.Diff+hostile(), &review.Cost{Currency: hostile()}
		e.Findings = []review.Finding{{Check: hostile(), Rule: hostile(), Resource: hostile(), Message: hostile()}}
		shown := review.Report{Title: "Plan", Entries: []review.Entry{e, e}}.Markdown(3500 + random.IntN(3000))

		require.NotContains(t, outsideCode(shown), "everyone", "seed %d", seed)
		require.NotContains(t, shown, "\n/", "seed %d: GitLab takes such a line for a command", seed)
		require.NotContains(t, shown, "\x1b", "seed %d", seed)
	}
}
