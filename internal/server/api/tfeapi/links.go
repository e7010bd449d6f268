package tfeapi

import (
	"errors"
	"strconv"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server/api/door"
	"github.com/loam-iac/loam/internal/server/control"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

// A link's signature is in the path, because go-tfe replaces the query of a log's URL.
const linksPath = "/links/"

// url is empty for an empty link.
func (r *request) url(link string) string {
	if link == "" {
		return ""
	}
	return r.call.BaseURL + loamapi.Prefix + linksPath + link
}

func getLinked(c *door.Call) error {
	if !c.Caller.ReadsLog() {
		return c.Download(c.Caller.LinkedType(), control.LinkedContent)
	}
	offset, limit := int64(0), int64(session.MaxLog)
	for name, into := range map[string]*int64{"offset": &offset, "limit": &limit} {
		if text := c.URL.Query().Get(name); text != "" {
			number, err := strconv.ParseUint(text, 10, 48)
			if err != nil {
				return model.Malformed("%s must be a whole number", name)
			}
			*into = int64(number)
		}
	}
	c.Response.Header().Set("Content-Type", "text/plain; charset=utf-8")
	for begun := false; limit > 0; begun = true {
		var part []byte
		if err := c.View(func(s *session.Session) (err error) {
			part, err = runs.ReadLog(s, offset, limit)
			return err
		}); err != nil && begun {
			return errors.Join(door.ErrAnswered, err)
		} else if err != nil || len(part) == 0 {
			return err
		}
		if _, err := c.Response.Write(part); err != nil {
			return nil //nolint:nilerr // Clients take what they need of a log and hang up.
		}
		offset, limit = offset+int64(len(part)), limit-int64(len(part))
	}
	return nil
}

func putLinked(c *door.Call) error {
	return control.UploadLinked(c.Context(), c.Service, c.Caller, c.Upload())
}

// download is a route that answers with content rather than a document.
func download(pattern, contentType string, find func(*session.Session, string) (*session.Content, error)) route {
	return route{pattern, func(c *door.Call) error {
		return c.Download(contentType, func(s *session.Session) (*session.Content, error) { return find(s, c.PathValue("id")) })
	}}
}
