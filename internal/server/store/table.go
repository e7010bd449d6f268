package store

import (
	"fmt"
	"reflect"
	"strings"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/loam-iac/loam/internal/server/model"
)

// Table keeps one kind of entity. The entity's first field is its key.
type Table[T any] struct {
	name   string
	noun   string
	taken  error
	fields []field

	selectSQL, insertSQL, updateSQL string
}

// newTable describes a table. The message says what a duplicate row means.
func newTable[T any](name, noun, taken string) *Table[T] {
	t := &Table[T]{name: name, noun: noun, taken: model.Invalid("", "%s", taken), fields: fieldsOf(name, reflect.TypeFor[T]())}
	columns := make([]string, len(t.fields))
	for i, f := range t.fields {
		columns[i] = f.column
	}
	list := strings.Join(columns, ", ")
	t.selectSQL = fmt.Sprintf("SELECT %s FROM %s", list, name)
	t.insertSQL = fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)", name, list, strings.Repeat(", ?", len(columns)-1))
	t.updateSQL = fmt.Sprintf("UPDATE %s SET %s = ? WHERE %s = ?", name, strings.Join(columns[1:], " = ?, "), columns[0])
	return t
}

// Clients match the first of these texts.
const (
	nameTaken = "Name has already been taken"
	idTaken   = "the id is in use"
)

// NotFound is the error for a row that is missing, and for one that a caller may not see.
func (t *Table[T]) NotFound() error { return model.NotFound(t.noun) }

// Get returns the entity with this key.
func (t *Table[T]) Get(tx *Tx, key string) (*T, error) { return t.one(tx, t.withKey(key)) }

// Find is Get for an entity that need not exist. It then returns nil.
func (t *Table[T]) Find(tx *Tx, key string) (*T, error) { return t.first(tx, t.withKey(key)) }

// Insert  adds an entity.
func (t *Table[T]) Insert(tx *Tx, entity *T) error {
	values, err := t.encode(tx, entity)
	if err != nil {
		return err
	}
	if _, err := tx.run(t.insertSQL, values...); err != nil {
		return t.explain(err)
	}
	return tx.checkWrite(t.name, t.keyOf(entity))
}

// Update writes every field but the key.
func (t *Table[T]) Update(tx *Tx, entity *T) error {
	values, err := t.encode(tx, entity)
	if err != nil {
		return err
	}
	return t.explain(tx.execOn(t.name, t.keyOf(entity), t.updateSQL, append(values[1:], values[0])...))
}

// Delete removes an entity, if it exists, with all that belongs to it.
func (t *Table[T]) Delete(tx *Tx, key string) error {
	return tx.execOn(t.name, key, "DELETE FROM "+t.name+t.withKey(key).filter(), key)
}

// Put inserts an entity in the place of any with its key. The rows that referred to that one go with it.
func (t *Table[T]) Put(tx *Tx, entity *T) error {
	if err := t.Delete(tx, t.keyOf(entity)); err != nil {
		return err
	}
	return t.Insert(tx, entity)
}

// PageIn lists, by name, the entities of an organization that fit a filter.
func (t *Table[T]) PageIn(tx *Tx, organization string, filter NameFilter, page model.Page) (model.List[T], error) {
	return t.page(tx, named(organization, filter), page)
}

func (t *Table[T]) keyOf(entity *T) string {
	return reflect.ValueOf(entity).Elem().FieldByIndex(t.fields[0].index).String()
}

func (t *Table[T]) withKey(key string) *query { return where(t.fields[0].column+" = ?", key) }

func (t *Table[T]) explain(err error) error {
	if isSQLite(err, sqlite3.SQLITE_CONSTRAINT_UNIQUE, sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY) || isPostgres(err, postgresDuplicate) {
		return t.taken
	}
	return err
}

func (t *Table[T]) encode(tx *Tx, entity *T) ([]any, error) {
	values := make([]any, len(t.fields))
	for i, f := range t.fields {
		var err error
		if values[i], err = f.encode(tx.store.keys, reflect.ValueOf(entity).Elem()); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (t *Table[T]) remove(tx *Tx, q *query) error {
	return tx.exec("DELETE FROM "+t.name+q.filter(), q.args...)
}

func (t *Table[T]) count(tx *Tx, q *query) (int, error) {
	counts, err := column[int](tx, "SELECT count(*) FROM "+t.name+q.filter(), q.args...)
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}

func (t *Table[T]) ids(tx *Tx, q *query) ([]string, error) {
	return column[string](tx, "SELECT id FROM "+t.name+q.filter()+q.order, q.args...)
}

// first returns nil when no row matches.
func (t *Table[T]) first(tx *Tx, q *query) (*T, error) {
	entities, err := t.read(tx, q, " LIMIT 1")
	if err != nil || len(entities) == 0 {
		return nil, err
	}
	return entities[0], nil
}

func (t *Table[T]) one(tx *Tx, q *query) (*T, error) {
	entity, err := t.first(tx, q)
	if err == nil && entity == nil {
		return nil, t.NotFound()
	}
	return entity, err
}

func (t *Table[T]) all(tx *Tx, q *query) ([]*T, error) { return t.read(tx, q, "") }

func (t *Table[T]) readPage(tx *Tx, q *query, page model.Page) ([]*T, error) {
	return t.read(tx, q, fmt.Sprintf(" LIMIT %d OFFSET %d", page.Size, page.Offset()))
}

func (t *Table[T]) page(tx *Tx, q *query, page model.Page) (model.List[T], error) {
	items, err := t.readPage(tx, q, page)
	if err != nil {
		return model.List[T]{}, err
	}
	total, err := t.count(tx, q)
	return model.List[T]{Items: items, Total: total}, err
}

func (t *Table[T]) read(tx *Tx, q *query, limit string) ([]*T, error) {
	statement, args, err := tx.bind(t.selectSQL+q.filter()+q.order+limit, q.args)
	if err != nil {
		return nil, err
	}
	rows, err := tx.sql.QueryContext(tx.ctx, statement, args...)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", t.name, err)
	}
	defer rows.Close()
	var entities []*T
	targets := make([]any, len(t.fields))
	for rows.Next() {
		entity := new(T)
		for i, f := range t.fields {
			targets[i] = f.decoder(tx.store.keys, reflect.ValueOf(entity).Elem())
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, fmt.Errorf("reading a row of %s: %w", t.name, err)
		}
		entities = append(entities, entity)
	}
	return entities, rows.Err()
}
