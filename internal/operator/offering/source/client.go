package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

const maxAnswer = 8 << 20

// client makes requests to registries and to the hosts of their archives.
type client struct{ http http.Client }

func newClient(options Options) *client {
	c := &client{http: *cmp.Or(options.HTTP, http.DefaultClient)}
	if server, err := url.Parse(options.ServerURL); err == nil && options.Token != "" {
		c.http.Transport = bearer{origin: originOf(server), token: options.Token, next: cmp.Or(c.http.Transport, http.DefaultTransport)}
	}
	return c
}

// bearer adds the token to the requests for one origin. As a transport it judges each redirect anew.
type bearer struct {
	origin, token string
	next          http.RoundTripper
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	if originOf(request.URL) == b.origin {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+b.token)
	}
	return b.next.RoundTrip(request)
}

func originOf(u *url.URL) string {
	return strings.TrimSuffix(strings.ToLower(u.Scheme+"://"+u.Host), ":443")
}

// answer is a response, with the URL at which the redirects ended.
type answer struct {
	url    *url.URL
	header http.Header
	body   []byte
}

func (c *client) get(ctx context.Context, at *url.URL, what string) (answer, error) {
	var body bytes.Buffer
	got, err := c.download(ctx, at, what, &body, maxAnswer)
	got.body = body.Bytes()
	return got, err
}

// download writes a response's body. Its errors name only the host, since a link may be signed.
func (c *client) download(ctx context.Context, at *url.URL, what string, body io.Writer, limit int64) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, at.String(), nil)
	if err != nil {
		return answer{}, invalid("the address of %s is not valid", what)
	}
	asking := fmt.Sprintf("asking %s for %s", at.Host, what)
	response, err := c.http.Do(request)
	if failure, is := errors.AsType[*url.Error](err); is {
		err = failure.Err
	}
	if err != nil {
		return answer{}, fmt.Errorf("%s: %w", asking, err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; status {
	case http.StatusOK, http.StatusNoContent:
	case http.StatusUnauthorized, http.StatusForbidden:
		return answer{}, invalid("%s: access is refused (%d); a token goes only to the server's own registry", asking, status)
	case http.StatusNotFound, http.StatusGone:
		return answer{}, invalid("%s: it is not there, or may not be read (%d)", asking, status)
	default:
		return answer{}, fmt.Errorf("%s: %d %s", asking, status, http.StatusText(status))
	}
	size, err := io.Copy(body, io.LimitReader(response.Body, limit+1))
	if err != nil {
		return answer{}, fmt.Errorf("%s: %w", asking, err)
	}
	if size > limit {
		return answer{}, invalid("%s: the answer is larger than %d MiB", asking, limit>>20)
	}
	return answer{url: response.Request.URL, header: response.Header}, nil
}
