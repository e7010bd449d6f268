// Package issuer owns the keys that sign workload identity tokens, and touches nothing else.
package issuer
