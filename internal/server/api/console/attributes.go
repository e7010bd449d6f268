package console

import "github.com/loam-iac/loam/internal/format/tffile"

// The log has what these limits leave out.
const (
	longestValue   = 4000
	mostAttributes = 200
)

type attributes struct {
	*tffile.Differences
	Omitted int
}

// Attributes returns as many of the values that change as a page has room for.
func (c *change) Attributes() attributes {
	a := attributes{Differences: c.values.Differences()}
	if len(a.Changed) > mostAttributes {
		a.Changed, a.Omitted = a.Changed[:mostAttributes], len(a.Changed)-mostAttributes
	}
	for _, changed := range a.Changed {
		for _, side := range []*tffile.Shown{changed.Before, changed.After} {
			if side != nil {
				side.Text = shorten(longestValue, side.Text)
			}
		}
	}
	return a
}
