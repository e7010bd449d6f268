package fault

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/loam-iac/loam/internal/server/store/storetest"
)

// bucket is SeaweedFS behind a proxy that can make it misbehave.
type bucket struct {
	address string
	// fault answers a request in place of the bucket, which it may ask too.
	fault atomic.Pointer[bucketFault]
}

type bucketFault func(w http.ResponseWriter, r *http.Request, bucket http.Handler)

func newBucket(t *testing.T) *bucket {
	weed, b := storetest.NewBucket(t), &bucket{}
	target := weed.Host
	// The request keeps the host that it is signed for.
	pass := &httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", target
	}}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault := b.fault.Load(); fault != nil {
			(*fault)(w, r, pass)
		} else {
			pass.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	weed.Host = proxy.Listener.Addr().String()
	b.address = weed.Address()
	return b
}

func (b *bucket) strike(fault bucketFault) { b.fault.Store(&fault) }

func (b *bucket) mend() { b.fault.Store(nil) }

func slowBucket(lag time.Duration) bucketFault {
	return func(w http.ResponseWriter, r *http.Request, bucket http.Handler) {
		time.Sleep(lag)
		bucket.ServeHTTP(w, r)
	}
}

// failingBucket carries out every other request before it fails.
func failingBucket() bucketFault {
	var requests atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, bucket http.Handler) {
		if requests.Add(1)%2 == 0 {
			bucket.ServeHTTP(httptest.NewRecorder(), r)
		}
		refuse(w, http.StatusInternalServerError, "InternalError")
	}
}

func fullBucket(w http.ResponseWriter, r *http.Request, bucket http.Handler) {
	if r.Method == http.MethodPut {
		refuse(w, http.StatusInsufficientStorage, "StorageFull")
	} else {
		bucket.ServeHTTP(w, r)
	}
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

// storeIn restarts the servers if their blobs are to go elsewhere. They then move the earlier ones while the round goes on.
func (s *site) storeIn(t *testing.T, inBucket bool) {
	want := "LOAM_PREVIOUS_BLOB_STORE=" + s.bucket.address
	if inBucket {
		want = "LOAM_BLOB_STORE=" + s.bucket.address
	}
	for _, server := range s.servers {
		if !slices.Contains(server.env, want) {
			server.kill(t)
			server.env = slices.DeleteFunc(server.env, func(variable string) bool { return strings.Contains(variable, "BLOB_STORE=") })
			server.env = append(server.env, want)
		}
	}
	s.mend(t)
}
