package tfeapi

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/server/api/door"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

// request is a call inside its transaction. It notes which parts were used, to refuse the rest.
type request struct {
	*session.Session
	call       *door.Call
	parameters url.Values
	usedQuery  []string
	page       model.Page

	// A body has one resource, a list of them, or the plain fields of an action.
	data     givenResource
	list     []givenResource
	plain    plainFields
	isSingle bool
	usedList bool
	// malformed is set by a part that had the wrong shape.
	malformed error
}

type plainFields struct {
	Comment    string `json:"comment"`
	Reason     string `json:"reason"`
	OnBehalfOf string `json:"on-behalf-of"`
}

type givenResource struct {
	ID            string                     `json:"id"`
	Attributes    map[string]json.RawMessage `json:"attributes"`
	Relationships map[string]struct {
		Data json.RawMessage `json:"data"`
	} `json:"relationships"`
}

func newRequest(c *door.Call, text []byte) (*request, error) {
	parameters, err := url.ParseQuery(c.URL.RawQuery)
	if err != nil {
		return nil, model.Malformed("the query cannot be read: %v", err)
	}
	var body struct {
		Data json.RawMessage `json:"data"`
		plainFields
	}
	err = door.Decode(text, &body)
	r := &request{
		call: c, parameters: parameters, plain: body.plainFields, isSingle: bytes.HasPrefix(body.Data, []byte("{")),
	}
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(body.Data, []byte("[")):
		return r, door.Decode(body.Data, &r.list)
	}
	return r, door.Decode(body.Data, &r.data)
}

// items returns the list in the body. One resource is refused, as it would otherwise count as an empty list.
func (r *request) items() []givenResource {
	r.usedList = true
	if r.isSingle {
		r.malformed = model.Malformed("data must be a list here")
	}
	return r.list
}

// id is the path's {id}: an organization's name, or any other object's id.
func (r *request) id() string { return r.call.PathValue("id") }

// has tells whether the request gives an attribute a value other than false.
func (r *request) has(attribute string) bool {
	value := r.data.Attributes[attribute]
	return !isAbsent(value) && string(value) != "false"
}

// relationship decodes a relationship's data, and tells whether the request has it.
func (r *request) relationship(name string, into any) bool {
	given, ok := r.data.Relationships[name]
	delete(r.data.Relationships, name)
	if ok && len(given.Data) > 0 && json.Unmarshal(given.Data, into) != nil && r.malformed == nil {
		r.malformed = model.Malformed("the data of relationship %s has the wrong shape", name)
	}
	return ok
}

// related returns the id in a relationship to one object, or the empty string.
func (r *request) related(name string) string {
	var target identifier
	r.relationship(name, &target)
	return target.ID
}

// relatedIDs replaces ids if the request has the relationship.
func (r *request) relatedIDs(name string, ids *[]string) bool {
	var targets []givenResource
	given := r.relationship(name, &targets)
	if given {
		*ids = idsOf(targets)
	}
	return given
}

func idsOf(resources []givenResource) []string {
	ids := make([]string, len(resources))
	for i, given := range resources {
		ids[i] = given.ID
	}
	return ids
}

func (r *request) refuseUnused() error {
	if len(r.list) > 0 && !r.usedList {
		return model.Malformed("data cannot be a list here")
	}
	for _, name := range slices.Sorted(maps.Keys(r.parameters)) {
		// go-tfe spills whole structs into the query when it lists notification configurations, or by tags.
		if strings.HasPrefix(name, "SubscribableChoice[") || name == "TagBindings" {
			continue
		}
		if !slices.Contains(r.usedQuery, name) && strings.Join(r.parameters[name], "") != "" {
			return model.Malformed("loam does not support the query parameter %.80q here", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.data.Relationships)) {
		if !isAbsent(r.data.Relationships[name].Data) {
			return model.Invalid("", "loam does not support the relationship %.80q here", name)
		}
	}
	return refuseAttributes(r.data.Attributes, "")
}
