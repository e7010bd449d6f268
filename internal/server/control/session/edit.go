package session

import (
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// Edit changes a draft, which the use case then checks and saves.
type Edit[T any] func(draft *T) error

// Validated applies an edit to settings, and checks the result.
func Validated[T interface{ Validate() error }](settings *T, edit Edit[T]) error {
	if err := edit(settings); err != nil {
		return err
	}
	return (*settings).Validate()
}

// Insert adds an entity that the caller has asked for, and audits that.
func Insert[E any, P auditable[E]](s *Session, table *store.Table[E], entity P, details ...string) error {
	if err := table.Insert(s.Tx, entity); err != nil {
		return err
	}
	return s.Audit(model.ActionCreate, entity, details...)
}

// Update saves an entity that the caller has changed, and audits that.
func Update[E any, P auditable[E]](s *Session, table *store.Table[E], entity P, details ...string) error {
	if err := table.Update(s.Tx, entity); err != nil {
		return err
	}
	return s.Audit(model.ActionUpdate, entity, details...)
}

// Remove deletes an entity as the caller has asked, and audits that.
func Remove[E any, P auditable[E]](s *Session, table *store.Table[E], entity P, details ...string) error {
	if err := s.Audit(model.ActionDestroy, entity, details...); err != nil {
		return err
	}
	return table.Delete(s.Tx, entity.Subject().ResourceID)
}

// ConvertList converts each item of a page.
func ConvertList[From, To any](from model.List[From], convert func(*From) (*To, error)) (to model.List[To], err error) {
	to.Total, to.Items = from.Total, make([]*To, len(from.Items))
	for i := 0; i < len(from.Items) && err == nil; i++ {
		to.Items[i], err = convert(from.Items[i])
	}
	return to, err
}
