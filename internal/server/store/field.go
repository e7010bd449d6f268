package store

import (
	"database/sql"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// field maps a struct's field to a column, as package model describes.
type field struct {
	column string
	// place is what a sealed value is bound to. So neither its table nor its column can ever be renamed, which a test holds to.
	place                string
	index                []int
	json, sealed, orNull bool
}

var wordBoundary = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)

func fieldsOf(table string, entity reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(entity) {
		if f.Anonymous || f.Tag.Get("store") == "-" {
			continue
		}
		name := strings.ToLower(wordBoundary.ReplaceAllString(f.Name, "${1}${3}_${2}${4}"))
		tags := strings.Split(f.Tag.Get("store"), ",")
		fields = append(fields, field{
			column: `"` + name + `"`, place: table + "." + name, index: f.Index,
			json: slices.Contains(tags, "json"), sealed: slices.Contains(tags, "sealed"), orNull: slices.Contains(tags, "null"),
		})
	}
	return fields
}

// encode returns the field's value as the database takes it.
func (f field) encode(k *keys, entity reflect.Value) (any, error) {
	value := entity.FieldByIndex(f.index)
	switch {
	case f.orNull && value.IsZero():
		return nil, nil
	case f.json:
		text, err := json.Marshal(value.Interface())
		if f.sealed {
			return k.seal(f.place, compressJSON(text)), err
		}
		return string(text), err
	case f.sealed:
		return k.seal(f.place, []byte(value.String())), nil
	}
	if t, ok := value.Interface().(time.Time); ok {
		return t.UTC(), nil
	}
	return value.Interface(), nil
}

// decoder returns where a row's value is scanned to.
func (f field) decoder(k *keys, entity reflect.Value) any {
	value := entity.FieldByIndex(f.index)
	if f.json || f.sealed || f.orNull {
		return &fieldScanner{f, k, value}
	}
	return value.Addr().Interface()
}

type fieldScanner struct {
	field
	keys  *keys
	value reflect.Value
}

func (s *fieldScanner) Scan(source any) error {
	var stored sql.Null[[]byte]
	err := stored.Scan(source)
	if err != nil || (s.orNull && len(stored.V) == 0) {
		return err
	}
	if s.sealed {
		if stored.V, err = s.keys.open(s.place, stored.V); err != nil {
			return err
		}
	}
	if s.json {
		text, err := expandJSON(stored.V)
		if err != nil {
			return err
		}
		return json.Unmarshal(text, s.value.Addr().Interface())
	}
	s.value.SetString(string(stored.V))
	return nil
}
