package agent

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/loam-iac/loam/internal/execution/sandbox"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

const (
	// logChunk is below the protocol's limit, to pass proxies that allow a megabyte with headers.
	logChunk = agentproto.MaxLogChunk / 2
	// progressBatch is the most steps in one request.
	progressBatch = 500
)

// outbox takes what a job produces without ever making the engine wait, and sends it on in the background.
// State, progress and log travel apart, so that none holds up another.
type outbox struct {
	server *client
	log    *slog.Logger
	dir    *runDir

	statePump, progressPump, logPump *pump

	mu sync.Mutex
	// state is the newest state that the server does not have, and stateNumber counts those added.
	state       []byte
	stateNumber int
	progress    []agentproto.ResourceProgress

	// These belong to the pumps.
	logSent     int64
	stateWarned bool
}

func openOutbox(ctx context.Context, server *client, log *slog.Logger, dir *runDir) *outbox {
	o := &outbox{server: server, log: log, dir: dir}
	// Terraform saves after every resource. The pause keeps a large apply from making a version of each.
	o.statePump = startPump(ctx, log, "uploading the state", time.Second, o.sendState)
	o.progressPump = startPump(ctx, log, "reporting progress", 0, o.sendProgress)
	o.logPump = startPump(ctx, log, "sending the log", 200*time.Millisecond, o.sendLog)
	return o
}

// close sends all that is left. If the last state did not get through, it returns that state and why.
func (o *outbox) close() ([]byte, error) {
	stateErr := o.statePump.flush()
	for _, p := range []*pump{o.progressPump, o.logPump} {
		if err := p.flush(); err != nil {
			o.log.Warn(p.what+" failed", "error", err)
		}
	}
	return o.state, stateErr
}

func (o *outbox) addState(state []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.state = state
	o.stateNumber++
	o.statePump.wake()
}

func (o *outbox) sendState(ctx context.Context) error {
	o.mu.Lock()
	state, number := o.state, o.stateNumber
	o.mu.Unlock()
	if state == nil {
		return nil
	}
	var stored agentproto.StateStored
	err := o.server.call(ctx, request{route: agentproto.RoutePutState, in: bytesBody(state), out: decodeInto(&stored)})
	if err == nil && stored.StateVersionID == "" {
		err = fmt.Errorf("the answer names no state version")
	}
	if err != nil {
		if !o.stateWarned && !refused(err) && ctx.Err() == nil {
			o.stateWarned = true
			fmt.Fprintf(o, "The state could not be uploaded: %v. The agent keeps it and tries again.\n", err)
		}
		return err
	}
	if !stored.Current {
		o.log.Warn("the state came too late to become current, and is kept for recovery", "stateVersion", stored.StateVersionID)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.stateNumber == number {
		o.state = nil
	}
	return nil
}

func (o *outbox) addProgress(p agentproto.ResourceProgress) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.progress = append(o.progress, p)
	o.progressPump.wake()
}

func (o *outbox) sendProgress(ctx context.Context) error {
	for {
		o.mu.Lock()
		batch := o.progress[:min(len(o.progress), progressBatch)]
		o.mu.Unlock()
		if len(batch) == 0 {
			return nil
		}
		if err := o.server.call(ctx, request{
			route: agentproto.RouteProgress, in: jsonBody(agentproto.Progress{Resources: batch}),
		}); err != nil {
			return finalIfTooLarge(err)
		}
		o.mu.Lock()
		o.progress = o.progress[len(batch):]
		o.mu.Unlock()
	}
}

// Write adds to the job's log, which waits on disk.
func (o *outbox) Write(text []byte) (int, error) {
	var file *os.File
	err := sandbox.Outside(func() (err error) {
		file, err = os.OpenFile(o.dir.log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		return err
	})
	if err != nil {
		return 0, err
	}
	defer o.logPump.wake()
	defer file.Close()
	return file.Write(text)
}

func (o *outbox) sendLog(ctx context.Context) error {
	file, err := os.Open(o.dir.log())
	if err != nil {
		return nil // Nothing has been logged.
	}
	defer file.Close()
	for {
		chunk, err := io.ReadAll(io.NewSectionReader(file, o.logSent, logChunk))
		if err != nil {
			return final(err)
		}
		if len(chunk) == 0 {
			return nil
		}
		offset := url.Values{"offset": {strconv.FormatInt(o.logSent, 10)}}
		if err := o.server.call(ctx, request{route: agentproto.RouteLog, query: offset, in: bytesBody(chunk)}); err != nil {
			return finalIfTooLarge(err)
		}
		o.logSent += int64(len(chunk))
	}
}
