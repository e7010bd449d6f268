// Package tffile reads the engines' state files and the JSON of their plans, compares values, and hides the secrets in them.
// Its errors hold nothing of a file's content.
//
// The engine follows a sensitive value through every expression, and marks where it ends up. Those marks decide what
// is hidden. The engine loses a mark only where a provider copies a value to another attribute, which markEchoes mends.
package tffile
