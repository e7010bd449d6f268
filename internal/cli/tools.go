package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/internal/execution/tools"
)

func newToolsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tools",
		Short: "Install engines, providers and the programs of checks",
		Long: `Install engines, providers and the programs of checks.

A TOOL is a provider, as [HOST/]NAMESPACE/TYPE, or one of:
  ` + strings.Join(tools.Programs(), ", ") + `

They are kept in LOAM_TOOL_CACHE, by default loam/tools in your cache directory.
LOAM_TOOL_MIRROR names a directory or a URL to use in place of their makers' hosts.`,
		Example: "  loam tools install tofu@1.11.5 trivy\n  loam tools list",
		Args:    cobra.NoArgs,
		RunE:    showHelp,
	}
	cmd.AddCommand(newToolsInstallCommand(), newToolsListCommand(), newToolsRemoveCommand())
	return cmd
}

// toolRequest is TOOL or TOOL@VERSION.
type toolRequest struct {
	tool      tools.Tool
	want      tools.Wanted
	versioned bool
}

func parseToolRequests(args []string) ([]toolRequest, error) {
	requests := make([]toolRequest, len(args))
	for i, arg := range args {
		name, version, versioned := strings.Cut(arg, "@")
		if !versioned {
			version = "latest"
		}
		tool, err := tools.Parse(name)
		want, versionErr := tools.ParseWanted(version)
		if err != nil && i > 0 && !requests[i-1].versioned && strings.ContainsAny(arg[:min(1, len(arg))], "0123456789~<>=") {
			return nil, fmt.Errorf("a version follows its tool after an @, as in %q", args[i-1]+"@"+arg)
		}
		if err := cmp.Or(err, versionErr); err != nil {
			return nil, err
		}
		requests[i] = toolRequest{tool, want, versioned}
	}
	return requests, nil
}

func newToolsInstallCommand() *cobra.Command {
	var from, checksum string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "install TOOL[@VERSION]...",
		Short: "Install a version, the newest that meets a constraint, or the latest",
		Example: `  loam tools install tofu@1.11.5 'terraform@~> 1.9' tflint hashicorp/random
  loam tools install tofu@1.12.0 --from https://example.com/tofu.zip --sha256 9f86d0...`,
		Args:      cobra.MinimumNArgs(1),
		ValidArgs: tools.Programs(),
		RunE: func(cmd *cobra.Command, args []string) error {
			requests, err := parseToolRequests(args)
			installer, settingErr := tools.FromEnvironment()
			switch {
			case err != nil || settingErr != nil:
				return cmp.Or(err, settingErr)
			case from != "" && len(args) > 1:
				return errors.New("--from takes one tool")
			case from == "" && checksum != "":
				return errors.New("--sha256 goes with --from; a release is verified against what its makers publish")
			case strings.Contains(from, "://") && checksum == "":
				return errors.New("--from with a URL needs --sha256")
			}
			installer.Progress = downloadDisplay(cmd.ErrOrStderr())
			return reportTools(cmd, "Installed", asJSON, requests, func(r toolRequest) (tools.Installed, error) {
				if from != "" {
					return installer.InstallFrom(cmd.Context(), r.tool, r.want, from, strings.TrimPrefix(strings.TrimSpace(checksum), "sha256:"))
				}
				return installer.Install(cmd.Context(), r.tool, r.want)
			})
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "a URL or a file to install from: a zip, a tar.gz or the bare program")
	cmd.Flags().StringVar(&checksum, "sha256", "", "the checksum of what --from names; a URL needs it")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print what was installed as JSON")
	return cmd
}

// reportTools does one thing for each item, until one fails.
func reportTools[T any](cmd *cobra.Command, verb string, asJSON bool, items []T, do func(T) (tools.Installed, error)) error {
	var done []tools.Installed
	for _, item := range items {
		tool, err := do(item)
		if err != nil {
			return err
		}
		if done = append(done, tool); !asJSON {
			fmt.Fprintf(cmd.OutOrStdout(), "%s %s: %s\n", verb, tool, tool.Path)
		}
	}
	if asJSON {
		return printJSON(cmd, done)
	}
	return nil
}

func newToolsListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List what is installed in the tool cache",
		Example: "  loam tools list --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			installed := append([]tools.Installed{}, tools.DefaultCache().List()...)
			if asJSON {
				return printJSON(cmd, installed)
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "NAME\tVERSION\tPATH")
			for _, i := range installed {
				fmt.Fprintf(table, "%s\t%s\t%s\n", i.Tool, i.Version, i.Path)
			}
			return table.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func newToolsRemoveCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:       "remove TOOL[@VERSION]...",
		Short:     "Remove a version, those that meet a constraint, or all of a tool",
		Example:   "  loam tools remove tofu@1.10.2 'terraform@< 1.9' tfsec",
		Args:      cobra.MinimumNArgs(1),
		ValidArgs: tools.Programs(),
		RunE: func(cmd *cobra.Command, args []string) error {
			requests, err := parseToolRequests(args)
			if err != nil {
				return err
			}
			cache := tools.DefaultCache()
			var doomed []tools.Installed
			for i, r := range requests {
				found := slices.DeleteFunc(cache.Versions(r.tool), func(i tools.Installed) bool { return !r.want.Accepts(i.Version) })
				if len(found) == 0 {
					return fmt.Errorf(`%s is not installed in %s; see "loam tools list"`, args[i], cache)
				}
				if r.versioned && r.want.String() == "latest" {
					found = found[:1]
				}
				doomed = slices.DeleteFunc(doomed, func(earlier tools.Installed) bool {
					return slices.ContainsFunc(found, func(i tools.Installed) bool { return i.Path == earlier.Path })
				})
				doomed = append(doomed, found...)
			}
			return reportTools(cmd, "Removed", asJSON, doomed, func(i tools.Installed) (tools.Installed, error) {
				return i, cache.Remove(cmd.Context(), i)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print what was removed as JSON")
	return cmd
}
