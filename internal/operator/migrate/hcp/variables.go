package hcp

import (
	"context"
	"fmt"
	"slices"

	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// Sensitive is a value that has to be set again.
type Sensitive struct {
	// Owner is a workspace or a variable set, in words.
	Owner    string `json:"owner"`
	Category string `json:"category"`
	Key      string `json:"key"`
	// Object is the cluster's object from which the operator sets it, if there is one.
	Object string `json:"object,omitempty"`
}

func (s Sensitive) String() string {
	text := fmt.Sprintf("%s: %s (%s)", s.Owner, s.Key, s.Category)
	if s.Object != "" {
		text += "; the operator sets it from " + s.Object
	}
	return text
}

// variables are those of one workspace or set that the destination lacks.
type variables struct {
	readable []*tfeclient.Variable
	// unreadable ones get no stand-in, which a run would take for the value.
	unreadable []Sensitive
}

func (c *Copy) compareVariables(owner string, want, have []*tfeclient.Variable) variables {
	var missing variables
	for _, v := range want {
		i := slices.IndexFunc(have, func(other *tfeclient.Variable) bool { return other.Key == v.Key && other.Category == v.Category })
		switch {
		case i < 0 && v.Sensitive:
			missing.unreadable = append(missing.unreadable, Sensitive{Owner: owner, Category: string(v.Category), Key: v.Key})
		case i < 0:
			missing.readable = append(missing.readable, v)
		case !v.Sensitive && (v.Value != have[i].Value || v.HCL != have[i].HCL):
			c.leaveOut("%s: the value of %s, as the destination already has another", owner, v.Key)
		}
	}
	return missing
}

func (c *Copy) listSensitive() {
	list := func(v *variables) {
		for i, s := range v.unreadable {
			if c.cluster != nil {
				v.unreadable[i].Object = c.cluster.supplied[s]
			}
		}
		c.Sensitive = append(c.Sensitive, v.unreadable...)
	}
	for _, set := range c.sets {
		list(&set.missing)
	}
	for _, w := range c.workspaces {
		list(&w.missing)
	}
}

// wantsPerson reports whether a value is missing that no object will set.
func (v variables) wantsPerson() bool {
	return slices.ContainsFunc(v.unreadable, func(s Sensitive) bool { return s.Object == "" })
}

func inWords(noun, name string) string { return fmt.Sprintf("%s %q", noun, name) }

// createIn copies those whose values could be read.
func (v variables) createIn(ctx context.Context, destination tfeclient.Variables) error {
	for _, variable := range v.readable {
		if _, err := destination.Create(ctx, variable); err != nil {
			return fmt.Errorf("variable %s: %w", variable.Key, err)
		}
	}
	return nil
}
