package fault

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

// front is the load balancer before a site's servers. It witnesses what they acknowledge, and holds a
// request while a fault strikes.
type front struct {
	address   string
	servers   []string
	transport http.RoundTripper
	turn      atomic.Int64

	mu     sync.Mutex
	trap   *trap
	states []acknowledged
}

// acknowledged is a state that a server has told an agent that it has.
type acknowledged struct {
	id      string
	content []byte
	current bool
}

// trap holds the request of a moment until the fault has struck.
type trap struct {
	moment
	sprung, struck chan struct{}
}

func newFront(t *testing.T, certificate tls.Certificate, transport http.RoundTripper, servers []string) *front {
	f := &front{servers: servers, transport: transport}
	quiet := log.New(io.Discard, "", 0)
	server := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: f, ErrorLog: quiet})
	server.EnableHTTP2, server.TLS, server.Config.ErrorLog = true, &tls.Config{Certificates: []tls.Certificate{certificate}}, quiet
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	f.address = server.Listener.Addr().String()
	return f
}

// RoundTrip takes the servers in turn, dead or alive, as a balancer does that has yet to notice.
func (f *front) RoundTrip(req *http.Request) (_ *http.Response, err error) {
	var body []byte
	if req.Body != nil {
		if body, err = io.ReadAll(req.Body); err != nil {
			return nil, err
		}
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	req.URL.Scheme, req.URL.Host = "https", f.servers[int(f.turn.Add(1))%len(f.servers)]
	route := req.Method + " " + req.URL.Path
	caught := f.catch(route)
	if caught != nil && !caught.answered {
		caught.spring()
	}
	resp, err := f.transport.RoundTrip(req)
	if err == nil && resp.StatusCode < http.StatusMultipleChoices {
		err = f.witness(route, body, resp)
	}
	if caught != nil && caught.answered {
		caught.spring()
		err = errors.New("the answer is lost")
	}
	if err != nil && resp != nil {
		resp.Body.Close()
		return nil, err
	}
	return resp, err
}

func (f *front) witness(route string, body []byte, resp *http.Response) error {
	if route != agentRoute(agentproto.RoutePutState) {
		return nil
	}
	answer, err := io.ReadAll(resp.Body)
	if err != nil {
		return err
	}
	resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(answer))
	f.mu.Lock()
	defer f.mu.Unlock()
	var stored agentproto.StateStored
	err = json.Unmarshal(answer, &stored)
	f.states = append(f.states, acknowledged{stored.StateVersionID, body, stored.Current})
	return err
}

func (f *front) acknowledged() []acknowledged {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.states)
}

func (f *front) setTrap(m moment) *trap {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.trap = &trap{moment: m, sprung: make(chan struct{}), struck: make(chan struct{})}
	return f.trap
}

func (f *front) catch(route string) *trap {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.trap == nil {
		return nil
	}
	if matches, _ := path.Match(f.trap.request, route); matches {
		if f.trap.nth--; f.trap.nth == 0 {
			return f.trap
		}
	}
	return nil
}

func (t *trap) spring() {
	close(t.sprung)
	<-t.struck
}
