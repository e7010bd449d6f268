// Package session owns what every use case needs: the transaction, the caller and their rights, the loaders that check those
// rights, the audit trail, signed links, uploads, and the hooks between subjects. It knows no other subject.
package session
