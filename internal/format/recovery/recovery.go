// Package recovery tells what an apply that was cut off may have made without saving it, and words that for a person.
package recovery

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// Creation is a resource that an apply began to create, reported ahead of any saved state.
type Creation struct {
	RunID   string
	Address string
	// RemoteID is the remote object's id, once the provider has told it.
	RemoteID  string `store:"sealed"`
	Completed bool
	Failed    bool
}

// Unsaved returns the creations that may have left an object which the state does not hold.
// ids are the state's RemoteIDs, and savedByRun tells whether this apply wrote it.
func Unsaved(creations []*Creation, ids map[string]string, savedByRun bool) []*Creation {
	var unsaved []*Creation
	for _, c := range creations {
		// An address that the state has may still be the old object of a replacement.
		id, known := ids[c.Address]
		held := known && savedByRun && (c.RemoteID == "" || id == "" || id == c.RemoteID)
		// The engine saves whatever a failed creation left behind, if it gets to save at all.
		if !held && (!c.Failed || !savedByRun) {
			unsaved = append(unsaved, c)
		}
	}
	return unsaved
}

// Listed returns creations as a report lists them, without a prefix that the users did not write.
func Listed(creations []*Creation, prefix string) (listed []loamapi.UnsavedResource) {
	for _, c := range creations {
		listed = append(listed, loamapi.UnsavedResource{Address: strings.TrimPrefix(c.Address, prefix), ID: c.RemoteID, Created: c.Completed})
	}
	return listed
}

// Unheard returns the addresses that a plan creates, and of which its apply has told nothing, neither by a report nor by its state.
// The engine does not wait for a report to arrive, so an agent that went silent may have begun any of them.
// planned are the plan's PlannedCreations.
func Unheard(planned map[string]bool, creations []*Creation, ids map[string]string, savedByRun bool) (addresses []string) {
	heard := map[string]bool{}
	for _, c := range creations {
		heard[c.Address] = true
	}
	for _, address := range slices.Sorted(maps.Keys(planned)) {
		_, held := ids[address]
		// What the state has of a replacement may be the old object.
		saved := held && savedByRun && !planned[address]
		if !heard[address] && !saved {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// Report is a run's report that can be put into words.
type Report loamapi.RunReport

// String gives the reason, and how to recover.
func (r Report) String() string {
	var text strings.Builder
	text.WriteString(r.Error)
	if len(r.Unsaved) > 0 {
		text.WriteString("\n\nThese resources may exist, but the state lacks them:\n")
		for _, c := range r.Unsaved {
			if c.Created {
				fmt.Fprintf(&text, "  %s (created)\n", c.Address)
			} else {
				fmt.Fprintf(&text, "  %s (begun)\n", c.Address)
			}
		}
		text.WriteString("Delete those that exist, or import them:\n\n")
		text.Write(importBlocks(r.Unsaved))
	}
	if len(r.Unheard) > 0 {
		fmt.Fprintf(&text, "\n\nThe plan creates these, and the agent may have begun them after its last word. "+
			"Look for them before the next apply:\n  %s",
			strings.Join(r.Unheard, "\n  "))
	}
	if len(r.RecoveryStateVersions) > 0 {
		fmt.Fprintf(&text, "\n\nState that came too late to become current is kept as %s.", strings.Join(r.RecoveryStateVersions, ", "))
	}
	return strings.TrimSpace(text.String())
}

func importBlocks(unsaved []loamapi.UnsavedResource) []byte {
	file := hclwrite.NewEmptyFile()
	for _, c := range unsaved {
		to, diags := hclsyntax.ParseTraversalAbs([]byte(c.Address), "", hcl.InitialPos)
		if diags.HasErrors() {
			continue
		}
		id := cmp.Or(c.ID, "<look up its id>")
		block := file.Body().AppendNewBlock("import", nil).Body()
		block.SetAttributeTraversal("to", to)
		block.SetAttributeValue("id", cty.StringVal(id))
	}
	return file.Bytes()
}
