package door

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

// MaxBody is the most bytes in a request that is not an upload.
const MaxBody = 2 << 20

// Call is one request from a known caller.
type Call struct {
	*http.Request
	Response http.ResponseWriter
	Service  *session.Service
	Caller   session.Caller
	BaseURL  string
}

// View runs use cases that only read.
func (c *Call) View(use func(*session.Session) error) error {
	return c.Service.View(c.Context(), c.Caller, use)
}

// Update runs use cases that write.
func (c *Call) Update(use func(*session.Session) error) error {
	return c.Service.Update(c.Context(), c.Caller, use)
}

// UpdateUnder is Update for use cases that change only what the lock allows.
func (c *Call) UpdateUnder(lock session.Lock, use func(*session.Session) error) error {
	return c.Service.UpdateUnder(c.Context(), c.Caller, lock, use)
}

// Upload is the request's body, for a use case that reads it within its own limit.
func (c *Call) Upload() session.Upload { return session.Upload{Reader: c.Body, Size: c.ContentLength} }

// ReadBody returns a body of at most limit bytes.
func (c *Call) ReadBody(limit int64) ([]byte, error) {
	body, err := c.Upload().ReadAll("request", limit)
	if err != nil && !errors.Is(err, model.ErrTooLarge) {
		return nil, model.Malformed("the request's body was cut off")
	}
	return body, err
}

// ReadJSON decodes the body.
func (c *Call) ReadJSON(into any) error {
	body, err := c.ReadBody(MaxBody)
	if err != nil {
		return err
	}
	return Decode(body, into)
}

// Decode reads JSON, and takes nothing as an empty object. Its errors quote none of the input.
func Decode(text []byte, into any) error {
	if len(text) == 0 {
		return nil
	}
	err := json.Unmarshal(text, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return model.Malformed("the body is not valid JSON, or is nested too deeply, at byte %d", syntax.Offset)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return model.Malformed("the body has a value of the wrong type at %q", mismatch.Field)
	}
	if err != nil {
		return model.Malformed("the body has a value that cannot be read")
	}
	return nil
}

// WriteJSON answers 200.
func (c *Call) WriteJSON(answer any) error {
	return Write(c.Response, http.StatusOK, "application/json", answer)
}

// Write answers with JSON.
func Write(w http.ResponseWriter, status int, contentType string, answer any) error {
	body, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(body) // A client that has left cannot be told.
	return nil
}

// NoContent answers 204, unless there is an error to pass on.
func (c *Call) NoContent(err error) error {
	if err == nil {
		c.Response.WriteHeader(http.StatusNoContent)
	}
	return err
}

// Download streams the content that find returns, or answers 204 if that is nil.
func (c *Call) Download(contentType string, find func(*session.Session) (*session.Content, error)) error {
	var content *session.Content
	err := c.View(func(s *session.Session) (err error) {
		content, err = find(s)
		return err
	})
	if err != nil || content == nil {
		return c.NoContent(err)
	}
	// A store that fails at once gets an answer that says so.
	body := bufio.NewReader(c.Service.Open(c.Context(), content))
	if _, err := body.Peek(1); err != nil && content.Size() > 0 {
		return err
	}
	c.Response.Header().Set("Content-Type", contentType)
	c.Response.Header().Set("Content-Length", strconv.FormatInt(content.Size(), 10))
	if _, err := io.Copy(c.Response, body); err != nil {
		return errors.Join(ErrAnswered, err)
	}
	return nil
}
