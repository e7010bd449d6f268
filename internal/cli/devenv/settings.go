package devenv

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	mathrand "math/rand/v2"
	"net"
	"strconv"

	"github.com/google/renameio/v2"

	"github.com/loam-iac/loam/internal/format/jsonfile"
)

// settings are what an environment chose at its first start. They last, so that shells which have loaded
// the env file go on working after a restart.
type settings struct {
	AdminToken string `json:"adminToken"`
	AgentToken string `json:"agentToken"`
	Ports      struct {
		Etcd           port `json:"etcd"`
		EtcdPeer       port `json:"etcdPeer"`
		KubeAPIServer  port `json:"kubeAPIServer"`
		Server         port `json:"server"`
		OperatorHealth port `json:"operatorHealth"`
	} `json:"ports"`
}

type port int

func (p port) address() string { return "127.0.0.1:" + strconv.Itoa(int(p)) }
func (p port) url() string     { return "https://" + p.address() }

// loadSettings reads or makes the settings, and replaces the ports that have been taken since.
func loadSettings(path string) (settings, error) {
	s := settings{AdminToken: rand.Text(), AgentToken: rand.Text()}
	if err := jsonfile.Read(path, &s); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, fmt.Errorf("reading %s: %w", path, err)
	}
	for _, p := range []*port{&s.Ports.Server, &s.Ports.KubeAPIServer, &s.Ports.Etcd, &s.Ports.EtcdPeer, &s.Ports.OperatorHealth} {
		listener, err := p.reserve()
		if err != nil {
			return s, err
		}
		defer listener.Close()
	}
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return s, err
	}
	return s, renameio.WriteFile(path, text, 0o600)
}

// reserve listens on the port, which it changes if need be. New ports are below the range from which the
// system picks those of outgoing connections, since one of these could take it before its child starts.
func (p *port) reserve() (listener net.Listener, err error) {
	const first, count = 20000, 12000
	for try := range 100 {
		if *p == 0 || try > 0 {
			*p = port(first + mathrand.IntN(count))
		}
		if listener, err = net.Listen("tcp", p.address()); err == nil {
			return listener, nil
		}
	}
	return nil, fmt.Errorf("finding a free port: %w", err)
}
