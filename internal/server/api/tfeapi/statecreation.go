package tfeapi

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"

	"github.com/loam-iac/loam/internal/format/jsonfile"
	"github.com/loam-iac/loam/internal/server/api/door"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

const createStatePattern = "POST /workspaces/{id}/state-versions"

// createStateVersion streams the state, and its JSON form, out of a request that has them in base64. The rest is a request like any other.
func createStateVersion(c *door.Call) error {
	if err := c.View(func(s *session.Session) error { return runs.MayWriteState(s, c.PathValue("id")) }); err != nil {
		return err
	}
	var draft runs.StateDraft
	defer draft.Abandon()
	takers := jsonfile.Takers{
		"state":      fromBase64("state", func(state io.Reader) error { return draft.TakeState(c.Context(), c.Service, state) }),
		"json-state": fromBase64("json-state", func(state io.Reader) error { return draft.TakeJSONState(c.Context(), c.Service, state) }),
		// The outputs that a client sends repeat those in the state, from which the server reads them.
		"json-state-outputs": func(io.Reader) error { return nil },
	}
	const depthOfAttributes = 3
	diverted := jsonfile.Divert(c.Upload().Within("request", session.MaxState), depthOfAttributes, takers)
	rest, err := session.Upload{Reader: diverted}.ReadAll("request, apart from its state,", door.MaxBody)
	if errors.Is(err, jsonfile.ErrBadText) || errors.Is(err, io.ErrUnexpectedEOF) {
		return model.Malformed("the request's body was cut off, or has a state that is not in base64")
	}
	if err != nil {
		return err
	}
	c.Body, c.ContentLength = io.NopCloser(bytes.NewReader(rest)), int64(len(rest))
	return one(createStatePattern, stateResource, func(r *request) (*model.StateVersion, error) {
		for name := range takers {
			if given := r.data.Attributes[name]; !isAbsent(given) && string(given) != `""` {
				return nil, errNotBase64(name)
			}
			delete(r.data.Attributes, name)
		}
		if err := r.patch(&draft); err != nil {
			return nil, err
		}
		return runs.CreateStateVersion(r.Session, r.id(), draft)
	}).serve(c)
}

func fromBase64(name string, take func(io.Reader) error) func(io.Reader) error {
	return func(text io.Reader) error {
		err := take(base64.NewDecoder(base64.StdEncoding, text))
		if _, corrupt := errors.AsType[base64.CorruptInputError](err); corrupt {
			return errNotBase64(name)
		}
		return err
	}
}

func errNotBase64(name string) error {
	return model.Invalid(name, "%s must be a string in base64", name)
}
