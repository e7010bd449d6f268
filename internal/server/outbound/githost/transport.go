package githost

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/loam-iac/loam/internal/version"
)

const longestAnswer = 16 << 20

// credential gives the token for a request, and hears when the host no longer takes it.
type credential interface {
	token(ctx context.Context) (string, error)
	rejected()
}

type fixedToken string

func (t fixedToken) token(context.Context) (string, error) { return string(t), nil }
func (fixedToken) rejected()                               {}

// transport carries the requests of all three libraries. It turns every answer but a success into an error,
// so no library sees a reason to retry or wait. Only it holds the credential.
type transport struct {
	pool          *Pool
	account       account
	credential    credential
	webhookSecret string
}

func (t *transport) client() *http.Client { return &http.Client{Transport: t} }

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	if until := t.pool.pauses.of(t.account); t.pool.now().Before(until) {
		return nil, &RateLimited{Until: until}
	}
	token, err := t.credential.token(r.Context())
	if err != nil {
		return nil, err
	}
	request := r.Clone(r.Context())
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("User-Agent", "loam/"+version.String())
	got, err := t.revalidate(request)
	if err != nil {
		return nil, err
	}
	if got.status == http.StatusUnauthorized {
		t.credential.rejected()
	}
	if got.status/100 != 2 {
		return nil, newAnswerError(r.URL.Host, got, token, t.webhookSecret)
	}
	return &http.Response{
		StatusCode: got.status, Header: got.header.Clone(), Request: r,
		Body: io.NopCloser(bytes.NewReader(got.body)), ContentLength: int64(len(got.body)),
	}, nil
}

// revalidate makes a GET conditional if its last answer is still at hand.
func (t *transport) revalidate(r *http.Request) (*answer, error) {
	if r.Method != http.MethodGet {
		return t.send(r)
	}
	key := answerKey{account: t.account, url: r.URL.String()}
	last := t.pool.answers.get(key)
	if last != nil {
		r.Header.Set("If-None-Match", last.header.Get("ETag"))
	}
	got, err := t.send(r)
	switch {
	case err != nil:
		return nil, err
	case got.status == http.StatusNotModified && last != nil:
		return last, nil
	case got.status == http.StatusOK && got.header.Get("ETag") != "":
		t.pool.answers.put(key, got)
	}
	return got, nil
}

func (t *transport) send(r *http.Request) (*answer, error) {
	response, err := t.pool.client.Do(r)
	if err != nil {
		return nil, withoutAddress(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, longestAnswer+1))
	if err != nil {
		return nil, fmt.Errorf("reading the answer of %s: %w", r.URL.Host, err)
	}
	if len(body) > longestAnswer {
		return nil, fmt.Errorf("the answer of %s is larger than %d MiB", r.URL.Host, longestAnswer>>20)
	}
	got := &answer{status: response.StatusCode, header: response.Header, body: body}
	now := t.pool.now()
	if until, limited := got.pause(now); limited {
		t.pool.pauses.add(t.account, until, now)
		if got.status >= http.StatusBadRequest {
			return nil, &RateLimited{Until: until}
		}
	}
	return got, nil
}

// withoutAddress drops the method and the address that http.Client puts before an error.
func withoutAddress(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
