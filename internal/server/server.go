// Package server is "loam server": it opens the store and serves the APIs over HTTPS.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/loam-iac/loam/internal/server/control"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/store"
)

// Server is a server that listens, and serves once it is told to.
type Server struct {
	// URL reaches the server from its own machine.
	URL string
	// CAFile is empty when the server was given a certificate.
	CAFile string
	// GeneratedAdminToken is set on a first start without an admin token.
	GeneratedAdminToken string

	service  *session.Service
	http     *http.Server
	listener net.Listener
	closers  []func() error
}

// Open takes the data directory, the address and the database.
func Open(ctx context.Context, options Options) (*Server, error) {
	s := &Server{}
	if err := s.open(ctx, options); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *Server) open(ctx context.Context, options Options) error {
	config, err := options.config()
	if err != nil {
		return err
	}
	unlock, err := lockDataDir(options.DataDir)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, unlock)
	if s.listener, err = net.Listen("tcp", options.Listen); err != nil {
		return err
	}
	s.closers = append(s.closers, func() error { _ = s.listener.Close(); return nil })
	s.URL = localURL(s.listener.Addr().(*net.TCPAddr).AddrPort())
	externalURL := config.BaseURL
	config.BaseURL = cmp.Or(externalURL, s.URL)
	certificate, err := s.certificate(options, config.BaseURL)
	if err != nil {
		return err
	}

	db, err := store.Open(ctx, options.store())
	if err != nil {
		return err
	}
	s.closers = append(s.closers, db.Close)
	s.service = control.New(db, config)
	if s.GeneratedAdminToken, err = control.SetUp(ctx, s.service, options.Bootstrap); err != nil {
		return err
	}
	s.http = &http.Server{
		Handler:           newHandler(s.service, externalURL, options),
		TLSConfig:         &tls.Config{GetCertificate: certificate, MinVersion: tls.VersionTLS12},
		HTTP2:             &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(options.Logger.Handler(), slog.LevelDebug),
	}
	return nil
}

func lockDataDir(dir string) (unlock func() error, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "server.lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or(err, fmt.Errorf("another loam server is using %s", dir))
	}
	return lock.Close, nil
}

func localURL(address netip.AddrPort) string {
	ip := address.Addr().Unmap()
	if ip.IsUnspecified() {
		ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return "https://" + netip.AddrPortFrom(ip, address.Port()).String()
}

// shutdownGrace is how long requests get to finish. Uploads of state are what it is for.
const shutdownGrace = 20 * time.Second

// Serve answers requests until ctx ends, lets those in progress finish, and closes the server.
func (s *Server) Serve(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return control.Work(ctx, s.service) })
	group.Go(func() error {
		if err := s.http.ServeTLS(s.listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		s.service.Drain()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		if s.http.Shutdown(grace) != nil {
			return s.http.Close()
		}
		return nil
	})
	return errors.Join(group.Wait(), s.close())
}

func (s *Server) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
