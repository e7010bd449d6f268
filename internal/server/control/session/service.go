package session

import (
	"context"
	"log/slog"
	"time"

	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/outbound"
	"github.com/loam-iac/loam/internal/server/store"
)

// Config holds the choices of the server's administrator.
type Config struct {
	// DefaultEngineVersion is given to workspaces that ask for none.
	DefaultEngineVersion string
	// Lease is how long an agent may be silent before it loses its job.
	Lease time.Duration
	// BaseURL is the server's address in what it sends to others.
	BaseURL  string
	Outbound *outbound.Client
	// Mailer is nil on a server that cannot send email.
	Mailer *outbound.Mailer
	// PollInterval is the time between two looks at each repository.
	PollInterval time.Duration
	// AssessmentInterval is the time between two health assessments of a workspace.
	AssessmentInterval time.Duration
	// Retention is how long the logs and the plan of a run are kept. Zero is for ever.
	Retention time.Duration
	Logger    *slog.Logger
	Clock     func() time.Time
}

// Service is what outlasts a request. Use cases that need more than one transaction take it, and the rest a Session.
type Service struct {
	Config Config
	Store  *store.Store
	hooks  Hooks
	// draining is closed when the server is about to stop, and ends the requests that only wait.
	draining chan struct{}
}

// NewService returns a service on an open store.
func NewService(db *store.Store, config Config, hooks Hooks) *Service {
	if config.Clock == nil {
		config.Clock = time.Now
	}
	return &Service{Config: config, Store: db, hooks: hooks, draining: make(chan struct{})}
}

// Drain ends long polls and event streams. Call it once, before the server stops.
func (c *Service) Drain() { close(c.draining) }

// Draining is closed by Drain.
func (c *Service) Draining() <-chan struct{} { return c.draining }

// Ready checks that the database answers.
func (c *Service) Ready(ctx context.Context) error { return c.Store.Ping(ctx) }

// Now has the precision that both databases keep.
func (c *Service) Now() time.Time { return c.Config.Clock().UTC().Truncate(time.Microsecond) }

// Session is one caller in one transaction. Routes pass it on to use cases, and do not look inside.
type Session struct {
	Service *Service
	Tx      *store.Tx
	Caller  Caller
	Rights  rights
	Now     time.Time
	// actedIn is the organization in which the caller was last authorised.
	actedIn string
	// audited counts the session's audit events.
	audited int
}

// View runs use cases that only read.
func (c *Service) View(ctx context.Context, caller Caller, use func(*Session) error) error {
	return c.Store.View(ctx, c.session(caller, use))
}

// Update runs use cases that write. Either all take effect or none does.
func (c *Service) Update(ctx context.Context, caller Caller, use func(*Session) error) error {
	return c.Store.Update(ctx, c.session(caller, func(s *Session) error {
		writes := s.Tx.Writes()
		if err := use(s); err != nil {
			return err
		}
		if s.ActorID() != "" && s.audited == 0 && s.Tx.Writes() > writes {
			return errUnaudited
		}
		return nil
	}))
}

func (c *Service) session(caller Caller, use func(*Session) error) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		s := &Session{Service: c, Tx: tx, Caller: caller, Now: c.Now()}
		if err := s.loadRights(); err != nil {
			return err
		}
		return use(s)
	}
}

// The filters of lists, for routes, which do not import the store.
type (
	NameFilter      = store.NameFilter
	WorkspaceFilter = store.WorkspaceFilter
	RunFilter       = store.RunFilter
	PoolFilter      = store.PoolFilter
	ModuleFilter    = store.ModuleFilter
)

type auditable[E any] interface {
	*E
	model.Auditable
}
