package tfeapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

// patch writes the request's attributes into the fields, of each struct pointed to, that have their
// JSON names. An absent attribute changes nothing, and null clears.
func (r *request) patch(targets ...any) error {
	for _, target := range targets {
		if err := patchStruct(reflect.ValueOf(target).Elem(), r.data.Attributes, ""); err != nil {
			return err
		}
	}
	return refuseAttributes(r.data.Attributes, "")
}

func patchOf[S any](r *request) session.Edit[S] {
	return func(draft *S) error { return r.patch(draft) }
}

// patchStruct removes from attributes those that it has used.
func patchStruct(target reflect.Value, attributes map[string]json.RawMessage, path string) error {
	for _, field := range reflect.VisibleFields(target.Type()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if value, given := attributes[name]; given && name != "" && name != "-" {
			delete(attributes, name)
			if err := patchField(target.FieldByIndex(field.Index), value, path+name); err != nil {
				return err
			}
		}
	}
	return nil
}

func patchField(field reflect.Value, value json.RawMessage, path string) error {
	kind := field.Type()
	if kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	var items []json.RawMessage
	if kind.Kind() == reflect.Slice && kind.Elem().Kind() == reflect.Struct && json.Unmarshal(value, &items) == nil && items != nil {
		field.Set(reflect.MakeSlice(kind, len(items), len(items)))
		for i, item := range items {
			if err := patchField(field.Index(i), item, fmt.Sprintf("%s[%d]", path, i)); err != nil {
				return err
			}
		}
		return nil
	}
	var nested map[string]json.RawMessage
	if kind.Kind() != reflect.Struct || !bytes.HasPrefix(value, []byte("{")) || json.Unmarshal(value, &nested) != nil {
		field.SetZero()
		if json.Unmarshal(value, field.Addr().Interface()) != nil {
			return model.Invalid(path, "%s must be %s", path, describe(kind))
		}
		return nil
	}
	if field.Kind() == reflect.Pointer && field.IsNil() {
		field.Set(reflect.New(kind))
	}
	if err := patchStruct(reflect.Indirect(field), nested, path+"."); err != nil {
		return err
	}
	return refuseAttributes(nested, path+".")
}

func describe(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.String:
		return "a string"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Slice:
		return "a list in which each item is " + describe(t.Elem())
	case t.Name() == "Time":
		return "a time such as 2030-01-31T12:00:00Z"
	case kind == reflect.Struct:
		return "an object"
	default:
		return "a whole number"
	}
}
