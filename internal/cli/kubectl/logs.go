package kubectl

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/api/v1alpha2"
)

const followInterval = time.Second

func (p *plugin) logsCommand() *cobra.Command {
	var choice selection
	var follow bool
	cmd := &cobra.Command{
		Use:     "logs KIND/NAME",
		Short:   "Print the end of the logs of the latest run's plan and apply",
		Example: "  kubectl loam logs module/database --follow",
	}
	cmd.Flags().BoolVar(&choice.preview, "preview", false, previewUsage)
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the run ends or waits for a person; new lines come every 15 seconds")
	return p.onObject(cmd, &choice, func(ctx context.Context, obj *object) error {
		printer := &logPrinter{out: p.out, printed: map[string]string{}}
		for {
			accounts, err := p.accounts(ctx, obj, choice.from)
			if err != nil {
				return err
			}
			for _, a := range accounts {
				printer.print(a)
			}
			if !follow || !slices.ContainsFunc(accounts, account.works) {
				return p.concludeLogs(obj, accounts)
			}
			if err := pause(ctx, followInterval); err != nil {
				return err
			}
			if err := p.reread(ctx, obj); err != nil {
				return err
			}
		}
	})
}

// works is true until the last of a run's logs have been reported.
func (a account) works() bool {
	return (a.active && !a.waits()) || (a.report.RefreshAt != nil && a.report.Failures == 0)
}

func (p *plugin) concludeLogs(obj *object, accounts []account) error {
	for _, a := range accounts {
		if a.problem != nil {
			return a.problem
		}
		fmt.Fprintln(p.notes, a.title(obj))
		if len(logKeys(a.texts)) == 0 {
			fmt.Fprintln(p.notes, "The operator has published no log of it.")
		}
		a.writeGaps(p.notes)
	}
	return nil
}

// logKeys puts each plan before its apply.
func logKeys(texts map[string]string) []string {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(texts)), func(key string) bool { return !strings.HasSuffix(key, ".log") })
	owner := func(key string) string {
		return strings.TrimSuffix(strings.TrimSuffix(key, v1alpha2.ReportKeyPlanLog), v1alpha2.ReportKeyApplyLog)
	}
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(strings.Compare(owner(a), owner(b)), strings.Compare(b, a)) })
	return keys
}

// logPrinter prints each part of each log once.
type logPrinter struct {
	out io.Writer
	// printed has each log as last seen, and current names the one that was printed last.
	printed map[string]string
	current string
}

func (l *logPrinter) print(a account) {
	for _, key := range logKeys(a.texts) {
		name := strings.TrimSpace(a.deployment+" "+a.id) + " " + key
		text := news(l.printed[name], a.texts[key])
		if l.printed[name] = a.texts[key]; text == "" {
			continue
		}
		if name != l.current {
			fmt.Fprintf(l.out, "==> %s <==\n", name)
			l.current = name
		}
		fmt.Fprintln(l.out, strings.TrimSuffix(text, "\n"))
	}
}

// news returns what a log has gained. Both are ends of it, so the later may lack the start of the earlier.
func news(before, now string) string {
	const overlap = 1024
	if rest, grown := strings.CutPrefix(now, before); grown {
		return rest
	}
	if _, rest, found := strings.Cut(now, before[max(0, len(before)-overlap):]); found {
		return rest
	}
	return now
}
