package githosttest

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"net/http"
	"net/netip"
	"time"
)

// hookClient takes any certificate, as each test server makes its own.
var hookClient = &http.Client{
	Timeout:       10 * time.Second,
	Transport:     &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// announce prepares the webhooks for a pull request or, if that is nil, for a push.
func (s *standIn) announce(p *project, request *pull) {
	event, content := s.dialect.event(p, request)
	body, _ := json.Marshal(content) // It has only plain values.
	for _, h := range p.hooks {
		wanted := request == nil && h.pushes || request != nil && h.pulls
		delivery, err := http.NewRequest(http.MethodPost, h.url, bytes.NewReader(body))
		if !wanted || err != nil || !isLoopback(delivery.URL.Hostname()) {
			continue
		}
		delivery.Header.Set("Content-Type", "application/json")
		s.dialect.sign(delivery.Header, event, h.secret, body)
		s.outbox = append(s.outbox, delivery)
	}
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback()
}

// unlock sends the webhooks after it has let go, since their receiver may call back. As on the real hosts, one that fails is lost.
func (s *standIn) unlock() {
	outbox := s.outbox
	s.outbox = nil
	s.mutex.Unlock()
	for _, delivery := range outbox {
		if answer, err := hookClient.Do(delivery); err == nil {
			answer.Body.Close()
		}
	}
}
