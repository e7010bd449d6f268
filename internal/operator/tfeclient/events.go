package tfeclient

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

const (
	// firstConnectWait bounds how long Subscribe waits for the stream to open.
	firstConnectWait = 3 * time.Second
	longestSilence   = 3 * loamapi.KeepAliveSeconds * time.Second
	longestReconnect = 30 * time.Second
)

// feed is one organization's event stream, shared by all who subscribe to it with one token.
type feed struct {
	stop context.CancelFunc
	live atomic.Bool
	// tried is closed once the first attempt to connect has come to something.
	tried     chan struct{}
	triedOnce sync.Once
	// subscriptions is guarded by the client's lock.
	subscriptions map[*Subscription]bool
}

// Subscription receives an organization's events.
type Subscription struct {
	client *Client
	org    string
	feed   *feed
	handle func(loamapi.Event)
}

// Subscribe calls handle, which must not block, for each event from now on. Settings that this client
// wrote itself are left out. A loamapi.KindSync event comes whenever a stream that was lost is regained.
// Against a server without the stream, no event comes and the subscription is never live.
func (c *Client) Subscribe(ctx context.Context, org string, handle func(loamapi.Event)) *Subscription {
	s := &Subscription{client: c, org: org, handle: handle}
	if !c.IsLoam() {
		return s
	}
	c.mu.Lock()
	if s.feed = c.feeds[org]; s.feed == nil {
		streamCtx, stop := context.WithCancel(context.Background())
		s.feed = &feed{stop: stop, tried: make(chan struct{}), subscriptions: map[*Subscription]bool{}}
		c.feeds[org] = s.feed
		go c.keepStreaming(streamCtx, org, s.feed)
	}
	s.feed.subscriptions[s] = true
	c.mu.Unlock()

	select {
	case <-s.feed.tried:
	case <-ctx.Done():
	case <-time.After(firstConnectWait):
		s.feed.settle()
	}
	return s
}

// Live reports whether events are arriving, so that there is no need to poll.
func (s *Subscription) Live() bool { return s.feed != nil && s.feed.live.Load() }

// Close ends the subscription, and the stream with the last one.
func (s *Subscription) Close() {
	if s.feed == nil {
		return
	}
	s.client.mu.Lock()
	defer s.client.mu.Unlock()
	if !s.feed.subscriptions[s] {
		return
	}
	delete(s.feed.subscriptions, s)
	if len(s.feed.subscriptions) == 0 {
		s.feed.stop()
		delete(s.client.feeds, s.org)
	}
}

// settle lets the subscribers that wait for the first connection go on, and reports whether they were waiting.
func (f *feed) settle() (first bool) {
	f.triedOnce.Do(func() {
		first = true
		close(f.tried)
	})
	return first
}

func (c *Client) keepStreaming(ctx context.Context, org string, f *feed) {
	for pause := firstBackoff; ; pause = min(2*pause, longestReconnect) {
		c.stream(ctx, org, f)
		f.settle()
		if f.live.Swap(false) {
			openStreams.Dec()
			pause = firstBackoff
		}
		if sleep(ctx, pause) != nil {
			return
		}
	}
}

// stream returns when the connection ends. Why it did is of no use: subscribers poll meanwhile, and
// their own requests meet the same cause.
func (c *Client) stream(ctx context.Context, org string, f *feed) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(longestSilence, cancel)
	defer silence.Stop()

	resp, err := c.send(ctx, loamapi.RouteEvents, nil, org)
	if err != nil {
		return
	}
	defer resp.Body.Close()
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
		silence.Reset(longestSilence)
		data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		if !ok {
			continue
		}
		var event loamapi.Event
		if json.Unmarshal(data, &event) != nil {
			return
		}
		if !f.live.Swap(true) {
			openStreams.Inc()
			if f.settle() {
				continue // Nobody has read anything yet, so nobody has missed anything.
			}
		}
		if !c.isEcho(event) {
			c.dispatch(f, event)
		}
	}
}

// isEcho is false for runs and the like, because one controller waits for those that another starts.
func (c *Client) isEcho(event loamapi.Event) bool {
	switch event.Kind {
	case loamapi.KindWorkspace, loamapi.KindProject, loamapi.KindVariableSet, loamapi.KindPolicySet, loamapi.KindAgentPool:
		return event.Origin == c.origin
	}
	return false
}

func (c *Client) dispatch(f *feed, event loamapi.Event) {
	c.mu.Lock()
	subscriptions := slices.Collect(maps.Keys(f.subscriptions))
	c.mu.Unlock()
	for _, s := range subscriptions {
		s.handle(event)
	}
}
