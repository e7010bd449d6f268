package githosttest

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
)

// watch counts requests and plays the faults. It holds each answer back until it has been counted.
func (h *Host) watch(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mutex.Lock()
		failure, limitedUntil := h.failure, h.limitedUntil
		h.mutex.Unlock()

		answer := httptest.NewRecorder()
		switch {
		case isAPI(r) && failure != 0:
			refuse(answer, failure, http.StatusText(failure))
		case isAPI(r) && time.Now().Before(limitedUntil):
			h.turnAway(answer, limitedUntil)
		default:
			next.ServeHTTP(answer, r)
		}
		h.count(r, answer)
		replay(w, answer)
	})
}

func (h *Host) count(r *http.Request, answer *httptest.ResponseRecorder) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	switch {
	case isAPI(r):
		h.counts.API++
		if answer.Code == http.StatusNotModified {
			h.counts.NotModified++
		}
	case strings.HasSuffix(r.URL.Path, "/info/refs"):
		h.counts.Listings++
	case strings.HasSuffix(r.URL.Path, "/git-upload-pack") && bytes.Contains(answer.Body.Bytes(), []byte("\x01PACK")):
		h.counts.Fetches++
	}
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }

func replay(w http.ResponseWriter, answer *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w) // The client may have left.
}

type object = map[string]any

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client may have left.
}

func refuse(w http.ResponseWriter, status int, message any) {
	reply(w, status, object{"message": message})
}
