// Package kubectl is the plugin "kubectl loam". It reads what the operator has put into the cluster, and acts by
// annotations, so it needs no API token and no route to the server.
package kubectl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/loam-iac/loam/internal/format/plaintext"
	"github.com/loam-iac/loam/internal/version"
)

// Name is the one under which the binary is the plugin.
const Name = "kubectl-loam"

// plugin is what the commands share.
type plugin struct {
	config clientcmd.ClientConfig
	// out and notes take no terminal escapes.
	out, notes io.Writer
	in         io.Reader
	*cluster
}

// NewCommand returns the plugin's root command.
func NewCommand() *cobra.Command {
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	p := &plugin{config: clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)}
	root := &cobra.Command{
		Use:               Name,
		Annotations:       map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl loam"},
		Short:             "Read, approve and stop the runs of Modules, Workspaces, Stacks and the kinds that Offerings serve",
		Example:           "  kubectl loam plan module/database\n  kubectl loam approve module/database",
		Version:           version.String(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.PersistentFlags().StringVar(&rules.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.AuthOverrideFlags.Username.LongName, names.AuthOverrideFlags.Password.LongName = "", ""
	clientcmd.BindOverrideFlags(overrides, root.PersistentFlags(), names)
	root.AddCommand(p.planCommand(), p.logsCommand(), p.approveCommand(), p.discardCommand(), p.cancelCommand(), p.treeCommand())
	return root
}

// connected is the body of a command.
func (p *plugin) connected(do func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		p.in, p.out, p.notes = cmd.InOrStdin(), plainWriter{cmd.OutOrStdout()}, plainWriter{cmd.ErrOrStderr()}
		if p.cluster, err = connect(p.config); err == nil {
			err = do(cmd.Context(), args)
		}
		if err != nil {
			return errors.New(plaintext.Clean(err.Error()))
		}
		return nil
	}
}

// onObject makes a command take an object, as KIND/NAME or KIND NAME, and a choice among its runs.
func (p *plugin) onObject(cmd *cobra.Command, choice *selection, do func(context.Context, *object) error) *cobra.Command {
	cmd.Flags().StringVar(&choice.deployment, "deployment", "", "only this `deployment` of a Stack")
	cmd.Flags().StringVar(&choice.id, "run", "", "fail unless the run, or a Stack's plan, has this `ID`")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		_, _, err := splitReference(args)
		return err
	}
	cmd.RunE = p.connected(func(ctx context.Context, args []string) error {
		obj, err := p.find(ctx, args)
		if err != nil {
			return err
		}
		return do(ctx, obj)
	})
	return cmd
}

func splitReference(args []string) (kind, name string, err error) {
	parts := strings.Split(strings.Join(args, "/"), "/")
	if len(parts) != 2 || parts[0] == "" || parts[1] == "" {
		return "", "", fmt.Errorf("name one object as KIND/NAME, such as module/database, and not %q", strings.Join(args, " "))
	}
	return parts[0], parts[1], nil
}

// plainWriter cleans whatever is printed, since a status or a ConfigMap can hold anything.
type plainWriter struct{ io.Writer }

func (w plainWriter) Write(text []byte) (int, error) {
	_, err := io.WriteString(w.Writer, plaintext.Clean(string(text)))
	return len(text), err
}
