package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/loam-iac/loam/internal/operator/migrate"
)

func (f *migrateV1Flags) migrate(cmd *cobra.Command, config *rest.Config) error {
	m, err := migrate.Prepare(cmd.Context(), config, f.Options)
	if err != nil {
		return err
	}
	out := commentary(cmd, f.asJSON)
	if len(m.Steps) == 0 {
		fmt.Fprintf(out, "The cluster at %s has no Workspace of the v1 operator.\n", config.Host)
		return f.conclude(cmd, m, nil)
	}
	printMigration(out, config, m)
	if !m.Blocked() && !f.approved(cmd) {
		return f.conclude(cmd, m, nil)
	}
	if err = m.Run(cmd.Context()); err != nil {
		return f.conclude(cmd, m, err)
	}
	ended := func(outcome migrate.Outcome) bool {
		return slices.ContainsFunc(m.Plans, func(p migrate.Plan) bool { return p.Outcome == outcome })
	}
	switch {
	case ended(migrate.Failed):
		err = errors.New("the objects are migrated, but a plan failed; the same command plans again")
	case ended(migrate.Changes):
		fmt.Fprintln(out, "\nThe objects are migrated, but a plan is not empty. Nothing is applied without approval: "+
			"read it before you give that.")
		err = changesPending
	default:
		fmt.Fprintln(out, "\nThe objects are migrated, and no plan has changes. They become Ready once loam's operator runs.")
	}
	return f.conclude(cmd, m, err)
}

func printMigration(out io.Writer, config *rest.Config, m *migrate.Migration) {
	problems := slices.Clone(m.Problems)
	for _, o := range m.Objects {
		fmt.Fprint(out, o.Diff)
		for _, note := range o.Notes {
			fmt.Fprintf(out, "Note: %s\n", note)
		}
		fmt.Fprintln(out)
		for _, problem := range o.Problems {
			problems = append(problems, fmt.Sprintf("Workspace %s/%s: %s", o.Namespace, o.Name, problem))
		}
	}
	if len(m.Objects) > 0 {
		fmt.Fprintln(out, "From now on a plan waits for approval, and deleting an object destroys nothing.")
	}
	var secrets []string
	for _, k := range m.Secrets {
		secrets = append(secrets, fmt.Sprintf("%s/%s, key %s, from %s", k.Namespace, k.Name, k.Key, k.From))
	}
	printList(out, "Secrets to write, which whoever reads Secrets in those namespaces can then read", secrets)
	printList(out, "Steps in the cluster at "+config.Host, m.Steps)
	printList(out, "Notes", m.Notes)
	printList(out, "Problems", problems)
}

func (f *migrateV1Flags) rollBack(cmd *cobra.Command, config *rest.Config) error {
	r, err := migrate.PrepareRollback(cmd.Context(), config, f.Options)
	if err != nil {
		return err
	}
	out, told := commentary(cmd, f.asJSON), len(r.Notes)
	printList(out, "Workspaces to restore from "+f.Backup, r.Workspaces)
	printList(out, "Steps in the cluster at "+config.Host, r.Steps)
	printList(out, "Notes", r.Notes)
	if !f.approved(cmd) {
		return f.conclude(cmd, r, nil)
	}
	if err = r.Run(cmd.Context()); err == nil {
		printList(out, "Notes", r.Notes[told:])
		fmt.Fprintln(out, "\nThe backup is restored. Stop loam's operator, and start the v1 operator.")
	}
	return f.conclude(cmd, r, err)
}
