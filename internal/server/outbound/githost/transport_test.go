package githost

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/test/testtools"
)

var providers = []string{"github", "gitlab_hosted", model.Gitea}

// scripted is a pool on a clock that stands still, and a server that answers as a test says.
type scripted struct {
	pool     *Pool
	now      time.Time
	url      string
	requests atomic.Int32
}

func script(t *testing.T, answer http.HandlerFunc) *scripted {
	s := &scripted{now: time.Unix(1_800_000_000, 0)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	s.pool = NewPool(&http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }})
	s.pool.now = func() time.Time { return s.now }
	return s
}

func always(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, header := range headers {
			name, value, _ := strings.Cut(header, ": ")
			w.Header().Set(name, value)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func (s *scripted) open(t *testing.T, provider, token string) Host {
	connection := model.ConnectionSettings{Provider: provider, APIRoot: s.url, Token: token}
	return testtools.Must(s.pool.Open(connection, model.ConnectionKeySettings{WebhookSecret: "hush"}, "team/network"))(t)
}

func (s *scripted) list(t *testing.T, provider, token string) error {
	_, err := s.open(t, provider, token).OpenPullRequests(t.Context())
	return err
}

func TestRateLimitPausesOneCredentialUntilItEnds(t *testing.T) {
	for name, test := range map[string]struct {
		answer http.HandlerFunc
		want   time.Duration
	}{
		"GitHub's primary":   {always(403, "{}", "X-RateLimit-Remaining: 0", "X-RateLimit-Reset: 1800000600"), 10 * time.Minute},
		"GitHub's secondary": {always(403, `{"message":"Over a secondary rate limit"}`, "X-RateLimit-Reset: 1800000600"), time.Minute},
		"GitLab's":           {always(429, "", "RateLimit-Remaining: 0", "RateLimit-Reset: 1800000030"), 30 * time.Second},
		"seconds":            {always(403, "", "Retry-After: 7"), 7 * time.Second},
		"a date":             {always(503, "", "Retry-After: Fri, 15 Jan 2027 08:02:00 GMT"), 2 * time.Minute},
		"no time":            {always(429, ""), time.Minute},
		"a past time":        {always(429, "", "Retry-After: -5"), time.Second},
		"a far time":         {always(429, "", "Retry-After: 999999999"), time.Hour},
	} {
		for _, provider := range providers {
			t.Run(name+"/"+provider, func(t *testing.T) {
				s := script(t, test.answer)
				for range 2 {
					var limited *RateLimited
					require.ErrorAs(t, s.list(t, provider, "one"), &limited)
					require.Equal(t, test.want, limited.Until.Sub(s.now))
				}
				require.EqualValues(t, 1, s.requests.Load())
				require.Error(t, s.list(t, provider, "other"))
				s.now = s.now.Add(test.want)
				require.Error(t, s.list(t, provider, "one"))
				require.EqualValues(t, 3, s.requests.Load())
			})
		}
	}
}

func TestTheLastRequestOfALimitSucceedsAndStartsThePause(t *testing.T) {
	s := script(t, always(200, "[]", "X-RateLimit-Remaining: 0", "X-RateLimit-Reset: 1800000600"))
	require.NoError(t, s.list(t, "github", "one"))
	require.ErrorAs(t, s.list(t, "github", "one"), new(*RateLimited))
	require.EqualValues(t, 1, s.requests.Load())
}

func TestErrorsGiveTheHostsReasonAndNoSecret(t *testing.T) {
	for _, test := range []struct {
		answer http.HandlerFunc
		kind   error
		ends   string
	}{
		{always(404, `{"message":"404 Not Found"}`), ErrNotFound, "404 Not Found"},
		{always(401, `{"message":"no user has\n\u001b t0ken or hush"}`), ErrRefused, "401 Unauthorized: no user has *** or ***"},
		{always(403, `{"error":"insufficient_scope"}`, "X-RateLimit-Remaining: 9"), ErrRefused, "403 Forbidden: insufficient_scope"},
		{always(400, `{"message":{"url":["is blocked"]}}`), ErrRefused, `400 Bad Request: {"url":["is blocked"]}`},
		{always(422, `{"message":"`+strings.Repeat("x", 999)+`"}`), ErrRefused, ": " + strings.Repeat("x", 299) + "…"},
		{always(301, "", "Location: /elsewhere"), ErrRefused, "redirects are not followed"},
		{always(409, "{}"), nil, "409 Conflict"},
		{always(500, "<html>t0ken</html>"), nil, "500 Internal Server Error"},
		{always(200, strings.Repeat(" ", longestAnswer+1)), nil, "is larger than 16 MiB"},
	} {
		for _, provider := range providers {
			s := script(t, test.answer)
			err := s.list(t, provider, "t0ken")
			require.Regexp(t, `^listing the open pull requests: (the answer of )?127\.0\.0\.1:\d+ `, err)
			require.True(t, strings.HasSuffix(err.Error(), test.ends), err)
			for _, kind := range []error{ErrNotFound, ErrRefused} {
				require.Equal(t, errors.Is(test.kind, kind), errors.Is(err, kind), err)
			}
			require.EqualValues(t, 1, s.requests.Load())
		}
	}
}

func TestAnETagServesOnlyItsOwnCredential(t *testing.T) {
	var conditions []string
	s := script(t, func(w http.ResponseWriter, r *http.Request) {
		conditions = append(conditions, r.Header.Get("If-None-Match"))
		always(200, "[]", `ETag: "a"`)(w, r)
	})
	for _, token := range []string{"one", "other", "one"} {
		require.NoError(t, s.list(t, "github", token))
	}
	require.Equal(t, []string{"", "", `"a"`}, conditions)
}

func TestCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	cache, page := newAnswerCache(2500), &answer{body: make([]byte, 1000)}
	a, b, c := answerKey{url: "a"}, answerKey{url: "b"}, answerKey{url: "c"}
	for _, key := range []answerKey{a, b, b} {
		cache.put(key, page)
	}
	require.NotNil(t, cache.get(a))
	cache.put(c, page)
	require.Equal(t, []*answer{page, nil, page}, []*answer{cache.get(a), cache.get(b), cache.get(c)})
}

func TestPullRequestsArePagedUpToAThousand(t *testing.T) {
	var total int
	s := script(t, func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		var items []string
		for number := (page-1)*pageSize + 1; number <= min(page*pageSize, total); number++ {
			items = append(items, fmt.Sprintf(`{"number":%d,"state":"open","head":{"sha":"%040d"}}`, number, number))
		}
		fmt.Fprintf(w, "[%s]", strings.Join(items, ","))
	})
	total = 1000
	require.Len(t, testtools.Must(s.open(t, "github", "one").OpenPullRequests(t.Context()))(t), 1000)
	total++
	require.ErrorContains(t, s.list(t, "github", "one"), "more than 1000")
}

func TestAHeadThatIsNoCommitIsRefused(t *testing.T) {
	for _, provider := range providers {
		s := script(t, always(200, `[{"id":1,"number":1,"iid":1,"sha":"--help","head":{"sha":"--help"},"base":{}}]`))
		require.ErrorContains(t, s.list(t, provider, "one"), "no valid number or commit")
	}
}

func TestACallEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, provider := range providers {
		_, err := script(t, always(200, "{}")).open(t, provider, "one").IsPublic(ctx)
		require.ErrorIs(t, err, context.Canceled)
	}
}

func TestOpenRefusesWhatTheHostCannotHave(t *testing.T) {
	for provider, identifier := range map[string]string{"github": "network", model.Gitea: "a/b/c", model.PlainGit: "team/network"} {
		_, err := NewPool(nil).Open(model.ConnectionSettings{Provider: provider}, model.ConnectionKeySettings{}, identifier)
		require.ErrorContains(t, err, provider)
	}
}
