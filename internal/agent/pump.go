package agent

import (
	"context"
	"log/slog"
	"time"
)

// pump calls a function that sends whatever is waiting, whenever there is something, until it gets through.
type pump struct {
	what    string
	woken   chan struct{}
	closing chan struct{}
	result  chan error
}

// startPump starts a pump that rests for pause after each sending.
func startPump(ctx context.Context, log *slog.Logger, what string, pause time.Duration, send func(context.Context) error) *pump {
	p := &pump{what: what, woken: make(chan struct{}, 1), closing: make(chan struct{}), result: make(chan error, 1)}
	deliver := func() error { return retry(ctx, log, what, func() error { return send(ctx) }) }
	go func() {
		for {
			select {
			case <-p.closing:
				p.result <- deliver()
				return
			case <-p.woken:
				_ = deliver() // What was refused is still waiting, and flush reports it.
			}
			select {
			case <-p.closing:
			case <-time.After(pause):
			}
		}
	}()
	return p
}

func (p *pump) wake() {
	select {
	case p.woken <- struct{}{}:
	default:
	}
}

// flush sends what is left and stops the pump.
func (p *pump) flush() error {
	close(p.closing)
	return <-p.result
}
