package reconcile

import "strings"

// The limits of Kubernetes.
const (
	LongestName  = 253
	LongestLabel = 63
)

// Fit returns a name of at most limit bytes. One that is too long is cut, and ends in a hash of the whole, so that
// names which differ stay different.
func Fit(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	hash := "-" + shortDigest(name)
	return strings.TrimRight(name[:limit-len(hash)], ".-") + hash
}

func shortDigest(values ...any) string { return Digest(values...)[:12] }
