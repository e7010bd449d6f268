// Package outbound makes the server's calls to others: notifications, run tasks and Git hosts.
// Users choose those addresses, so every connection passes one guard.
package outbound

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/loam-iac/loam/internal/server/outbound/githost"
	"github.com/loam-iac/loam/internal/version"
)

// Client calls addresses that users gave.
type Client struct {
	guard Guard
	http  *http.Client
	// Hosts reaches the APIs of Git hosts.
	Hosts *githost.Pool
}

// NewClient returns a client that follows no redirect, and honours the proxy variables.
func NewClient(guard Guard) *Client {
	transport := &http.Transport{DialContext: guard.dial, IdleConnTimeout: time.Minute, ForceAttemptHTTP2: true}
	transport.Proxy = func(r *http.Request) (*url.URL, error) {
		proxy, err := http.ProxyFromEnvironment(r)
		if proxy != nil {
			// Only the proxy is dialled, so the guard would not see the target.
			_, err = guard.resolve(r.Context(), r.URL.Hostname())
		}
		return proxy, err
	}
	guarded := &http.Client{
		Transport: transport, Timeout: 20 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Client{guard: guard, http: guarded, Hosts: githost.NewPool(guarded)}
}

// maxAnswer is the most bytes read from an answer.
const maxAnswer = 16 << 20

// do returns an answer's status and body.
func (c *Client) do(r *http.Request) (int, []byte, error) {
	status, answer, err := send(c.http, r)
	if err != nil {
		return status, nil, err
	}
	defer answer.Close()
	body, err := io.ReadAll(io.LimitReader(answer, maxAnswer))
	return status, body, err
}

// download returns a body that only the request's context bounds. It follows redirects, as hosts keep large
// files elsewhere. The guard sees each of them, and no header follows one to another host.
func (c *Client) download(r *http.Request) (io.ReadCloser, error) {
	const maxRedirects = 5
	follow := func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) > maxRedirects {
			return http.ErrUseLastResponse
		}
		if !sameOrigin(r.URL, next.URL) {
			next.Header = http.Header{"User-Agent": r.Header["User-Agent"]}
		}
		return nil
	}
	_, body, err := send(&http.Client{Transport: c.http.Transport, CheckRedirect: follow}, r)
	return body, err
}

// send returns the body of an answer that is a success. Its errors leave the address out, as that is often a secret.
func send(client *http.Client, r *http.Request) (int, io.ReadCloser, error) {
	r.Header.Set("User-Agent", "loam/"+version.String())
	response, err := client.Do(r)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err != nil {
		return 0, nil, err
	}
	if response.StatusCode/100 != 2 {
		response.Body.Close()
		return response.StatusCode, nil, fmt.Errorf("%s answered %d %s", r.URL.Host, response.StatusCode, http.StatusText(response.StatusCode))
	}
	return response.StatusCode, response.Body, nil
}

// post sends JSON. With a key, the named header carries the body's HMAC-SHA512.
func (c *Client) post(ctx context.Context, address string, payload any, signatureHeader, key string) (int, error) {
	body, err := json.Marshal(payload)
	if err != nil {
		return 0, err
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return 0, errors.New("the address is not valid")
	}
	r.Header.Set("Content-Type", "application/json")
	if key != "" {
		mac := hmac.New(sha512.New, []byte(key))
		mac.Write(body)
		r.Header.Set(signatureHeader, hex.EncodeToString(mac.Sum(nil)))
	}
	status, _, err := c.do(r)
	return status, err
}
