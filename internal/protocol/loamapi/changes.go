package loamapi

import (
	"fmt"
	"strings"
)

// Changes counts resources, planned or applied. A replacement is one to add and one to destroy, and a
// resource that is imported or moved counts once more if it is changed too.
type Changes struct {
	Add     int `json:"add"`
	Change  int `json:"change"`
	Destroy int `json:"destroy"`
	Import  int `json:"import"`
	// Move counts those that get another address, and Forget those that leave the state without being destroyed.
	Move   int `json:"move"`
	Forget int `json:"forget"`
}

// Plus adds two counts.
func (c Changes) Plus(d Changes) Changes {
	return Changes{
		Add: c.Add + d.Add, Change: c.Change + d.Change, Destroy: c.Destroy + d.Destroy,
		Import: c.Import + d.Import, Move: c.Move + d.Move, Forget: c.Forget + d.Forget,
	}
}

// Total counts the changes of every kind.
func (c Changes) Total() int { return c.Add + c.Change + c.Destroy + c.Import + c.Move + c.Forget }

// String words the changes as a plan: "1 to add, 0 to change, 0 to destroy, 2 to import".
func (c Changes) String() string {
	always := fmt.Sprintf("%d to add, %d to change, %d to destroy", c.Add, c.Change, c.Destroy)
	return always + c.rarer(", %d to import", ", %d to move", ", %d to forget")
}

// Done words the changes as applied: "1 added, 0 changed, 0 destroyed, 2 imported".
func (c Changes) Done() string {
	always := fmt.Sprintf("%d added, %d changed, %d destroyed", c.Add, c.Change, c.Destroy)
	return always + c.rarer(", %d imported", ", %d moved", ", %d forgotten")
}

// Brief words the changes for a table: "+1 ~0 -0 import:2".
func (c Changes) Brief() string {
	return fmt.Sprintf("+%d ~%d -%d", c.Add, c.Change, c.Destroy) + c.rarer(" import:%d", " move:%d", " forget:%d")
}

// rarer formats the kinds of change that are named only when there are any.
func (c Changes) rarer(imports, moves, forgets string) string {
	var text strings.Builder
	add := func(format string, count int) {
		if count > 0 {
			fmt.Fprintf(&text, format, count)
		}
	}
	add(imports, c.Import)
	add(moves, c.Move)
	add(forgets, c.Forget)
	return text.String()
}
