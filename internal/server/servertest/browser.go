package servertest

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Browser uses the console over plain HTTP. It keeps cookies, and follows no redirect.
type Browser struct {
	*http.Client
	// CSRF is the token of the session's forms.
	CSRF string

	t    testing.TB
	base string
}

// Page is an answer of the console.
type Page struct {
	Status int
	Header http.Header
	Body   string
}

// NewBrowser has not signed in.
func NewBrowser(t testing.TB, client *http.Client, base string) *Browser {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Browser{Client: &http.Client{Transport: client.Transport, Jar: jar, CheckRedirect: stay}, t: t, base: base}
}

var formToken = regexp.MustCompile(`name="csrf" value="(\w+)"`)

// SignIn returns the browser itself.
func (b *Browser) SignIn(token string) *Browser {
	b.t.Helper()
	page := b.Submit("/sign-in", url.Values{"token": {token}})
	require.Equal(b.t, http.StatusSeeOther, page.Status, page.Body)
	b.CSRF = formToken.FindStringSubmatch(b.Open("/app/settings/tokens").Body)[1]
	return b
}

// Open gets a path, or an address on the server.
func (b *Browser) Open(path string) Page { return b.Send(http.MethodGet, path, nil, nil) }

// Submit sends a form of the session.
func (b *Browser) Submit(path string, form url.Values) Page {
	signed := url.Values{"csrf": {b.CSRF}}
	for name, values := range form {
		signed[name] = values
	}
	return b.Send(http.MethodPost, path, signed, nil)
}

// Send sends the form and the headers as they are.
func (b *Browser) Send(method, path string, form url.Values, header http.Header) Page {
	b.t.Helper()
	request, err := http.NewRequestWithContext(b.t.Context(), method, b.base+strings.TrimPrefix(path, b.base),
		strings.NewReader(form.Encode()))
	require.NoError(b.t, err)
	if header != nil {
		request.Header = header
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := b.Do(request)
	require.NoError(b.t, err)
	defer response.Body.Close()
	var body []byte
	if response.Header.Get("Content-Type") != "text/event-stream" {
		body, err = io.ReadAll(response.Body)
		require.NoError(b.t, err)
	}
	return Page{response.StatusCode, response.Header, string(body)}
}
