package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// flagVariables names, for each flag, the environment variable that stands in for it.
type flagVariables map[string]string

// bind adds the variables to the flags' help, and has them applied before the command runs.
func (v flagVariables) bind(cmd *cobra.Command) {
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return v.apply(cmd) }
	for flag, variable := range v {
		cmd.Flags().Lookup(flag).Usage += " [" + variable + "]"
	}
}

// apply sets the flags that the command line left out.
func (v flagVariables) apply(cmd *cobra.Command) error {
	for flag, variable := range v {
		if value := trimmedEnv(variable); value != "" && !cmd.Flags().Changed(flag) {
			if err := cmd.Flags().Set(flag, value); err != nil {
				return fmt.Errorf("%s: %w", variable, err)
			}
		}
	}
	return nil
}

// trimmedEnv drops the line end that a value from a file or a Secret often has.
func trimmedEnv(name string) string { return strings.TrimSpace(os.Getenv(name)) }
