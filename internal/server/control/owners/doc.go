// Package owners owns the claims by which an operator's object says that it manages something on this server. It only stores
// and swaps them: they restrict no other use case.
package owners
