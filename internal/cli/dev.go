package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/internal/cli/devenv"
)

func newDevCommand() *cobra.Command {
	var options devenv.Options
	var sandboxMode string
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run a Kubernetes API, the server, the operator and two agents on this machine",
		Long: `Run a Kubernetes API, the server, the operator and two agents on this machine.

Everything listens on loopback and keeps its data in one directory, so a restart loses nothing.
Once it is ready, the file "env" there sets up a shell for kubectl, loam, tofu and terraform.`,
		Example: "  loam dev --dir .loam-dev --demo\n  . .loam-dev/env && kubectl get modules",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.Loam, err = os.Executable(); err != nil {
				return err
			}
			if options.Sandbox, err = sandboxIsOn(sandboxMode); err != nil {
				return err
			}
			options.Out, options.Hurry = cmd.OutOrStdout(), secondSignal()
			options.Progress = downloadDisplay(options.Out)
			return devenv.Run(cmd.Context(), options)
		},
	}
	cmd.Flags().StringVar(&options.Dir, "dir", ".loam-dev", "where data, logs and the env file go")
	cmd.Flags().StringVar(&options.Kubeconfig, "kubeconfig", "", "use this cluster instead of starting etcd and kube-apiserver")
	cmd.Flags().BoolVar(&options.Demo, "demo", false, "apply the hello example and show its outputs")
	cmd.Flags().StringVar(&sandboxMode, "sandbox", "on", "on keeps runs out of --dir where the system can; off does not")
	return cmd
}
