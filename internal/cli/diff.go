package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/internal/operator/diff"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// longestMarkdown fits into a comment on every Git host.
const longestMarkdown = 60_000

type diffFlags struct {
	clusterFlags
	files, base       []string
	namespace, output string
	timeout           time.Duration
	detailedExitCode  bool
}

func newDiffCommand() *cobra.Command {
	f := &diffFlags{}
	cmd := &cobra.Command{
		Use:   "diff -f PATH",
		Short: "Plan what applying manifests would do to the infrastructure",
		Long: `Plan the Modules, Stacks and Offerings' instances whose manifests differ from the cluster's objects.

It changes no object, variable or current configuration, and reads no Secret. It needs TFE_ADDRESS, and in TFE_TOKEN
a token that may plan. It exits with 1 if a plan fails, and with 3 if a mandatory check blocks one.`,
		Example: "  loam diff -f manifests\n  kustomize build prod | loam diff -f - -o markdown\n  loam diff -f new --base old",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.files, "file", "f", nil, "`path` of a file or a directory of manifests, or - for standard input; repeatable")
	flags.StringArrayVar(&f.base, "base", nil, "`path` of the manifests before the change, to plan deletions too; repeatable")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "`namespace` of the objects that name none (default: the context's)")
	flags.StringVarP(&f.output, "output", "o", "text", "`format` of the report: text, markdown or json")
	flags.DurationVar(&f.timeout, "timeout", 30*time.Minute, "cancel the plans that have not ended after this time")
	flags.BoolVar(&f.detailedExitCode, "detailed-exitcode", false, "exit with 2 if anything would change, or could not be planned")
	f.addTo(flags)
	return cmd
}

func (f *diffFlags) check() error {
	paths := slices.Concat(f.files, f.base)
	switch stdin := slices.Index(paths, "-"); {
	case len(f.files) == 0:
		return errors.New("no manifests: give -f with a file, a directory or -")
	case stdin >= 0 && slices.Contains(paths[stdin+1:], "-"):
		return errors.New("standard input can be read only once")
	case !slices.Contains([]string{"text", "markdown", "json"}, f.output):
		return fmt.Errorf("--output is %q, and must be text, markdown or json", f.output)
	case f.timeout <= 0:
		return errors.New("--timeout must be more than 0")
	}
	return nil
}

func (f *diffFlags) options(cmd *cobra.Command) (o diff.Options, err error) {
	if o.Manifests, err = diff.Read(f.files, cmd.InOrStdin()); err != nil {
		return o, err
	}
	if o.Base, err = diff.Read(f.base, cmd.InOrStdin()); err != nil {
		return o, fmt.Errorf("--base: %w", err)
	}
	// That is what a pipe gives when the program before it has failed.
	if len(o.Manifests)+len(o.Base) == 0 {
		return o, fmt.Errorf("there is no manifest in %s", strings.Join(f.files, ", "))
	}
	if o.Cluster, err = f.cluster(); err != nil {
		return o, err
	}
	if o.Namespace = f.namespace; o.Namespace == "" {
		if o.Namespace, _, err = f.loader().Namespace(); err != nil {
			return o, err
		}
	}
	address, token, err := serverFromEnv()
	if err != nil {
		return o, err
	}
	pool, err := tfeclient.NewPool(tfeclient.Options{Address: address})
	if err == nil {
		o.TFE, err = pool.Get(cmd.Context(), token)
	}
	return o, unreachable(address, err)
}

func (f *diffFlags) run(cmd *cobra.Command) error {
	if err := f.check(); err != nil {
		return err
	}
	options, err := f.options(cmd)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(cmd.Context(), f.timeout, fmt.Errorf("the --timeout of %s has passed", f.timeout))
	defer cancel()
	result, err := diff.Run(ctx, options)
	if err != nil {
		return err
	}
	switch f.output {
	case "json":
		err = printJSON(cmd, result.Report)
	case "markdown":
		_, err = fmt.Fprint(cmd.OutOrStdout(), result.Report.Markdown(longestMarkdown))
	default:
		_, err = fmt.Fprint(cmd.OutOrStdout(), result.Report.Text())
	}
	switch {
	case err != nil:
		return err
	case result.Verdict == diff.Failed:
		return exitStatus(1)
	case result.Verdict == diff.Blocked:
		return checkBlocks
	case result.Verdict == diff.Differs && f.detailedExitCode:
		return changesPending
	}
	return nil
}
