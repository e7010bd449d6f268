package tfeclient

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	tfe "github.com/hashicorp/go-tfe"
)

// payload is a JSON:API document to send, and document one that is received.
type payload struct {
	Data any `json:"data"`
}

type document[T any] struct {
	Data T `json:"data"`
	Meta struct {
		Pagination *tfe.Pagination `json:"pagination"`
	} `json:"meta"`
}

// resource is a JSON:API resource object.
type resource[A any] struct {
	Type          string                  `json:"type"`
	ID            string                  `json:"id,omitempty"`
	Attributes    A                       `json:"attributes"`
	Relationships map[string]relationship `json:"relationships,omitempty"`
}

// relationship is kept raw, since some hold a list.
type relationship struct {
	Data any `json:"data"`
}

func relate(kind, id string) relationship {
	if id == "" {
		return relationship{}
	}
	return relationship{map[string]any{"type": kind, "id": id}}
}

func (r relationship) id() string {
	identifier, _ := r.Data.(map[string]any)
	id, _ := identifier["id"].(string)
	return id
}

// exchange makes a request that go-tfe's types cannot express. The input is a GET's query, or a payload.
func exchange[T any](ctx context.Context, c *Client, method, path string, input any) (document[T], error) {
	var result document[T]
	var body bytes.Buffer
	if err := Do(ctx, c.Client, method, path, input, &body); err != nil {
		return result, err
	}
	err := json.Unmarshal(body.Bytes(), &result)
	return result, err
}

// Do makes a request that go-tfe has no method for, and decodes the answer into result as go-tfe would.
func Do(ctx context.Context, client *tfe.Client, method, path string, input, result any) error {
	req, err := client.NewRequest(method, path, input)
	if err != nil {
		return err
	}
	return req.Do(ctx, result)
}

// attributesOf reads one resource for attributes that go-tfe lacks.
func attributesOf[A any](ctx context.Context, c *Client, kind, id string) (A, error) {
	answer, err := exchange[resource[A]](ctx, c, http.MethodGet, kind+"/"+url.PathEscape(id), nil)
	return answer.Data.Attributes, err
}

// setAttributes changes those attributes of a resource that A has.
func setAttributes[A any](ctx context.Context, c *Client, kind, id string, attributes A) error {
	return Do(ctx, c.Client, http.MethodPatch, kind+"/"+url.PathEscape(id), &payload{resource[A]{Type: kind, Attributes: attributes}}, nil)
}
