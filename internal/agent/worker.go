package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/execution/sandbox"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

// assignment is the first message from an agent to its worker. A leaveOrder may follow, and the
// end of the stream means that the agent has died.
type assignment struct {
	Address string         `json:"address"`
	Agent   string         `json:"agent"`
	DataDir string         `json:"dataDir"`
	Host    runner.Host    `json:"host"`
	Logging Logging        `json:"logging"`
	Job     agentproto.Job `json:"job"`
}

// leaveOrder interrupts the job. Reason continues a sentence that begins with the agent.
type leaveOrder struct {
	Reason string `json:"reason"`
}

// report is a worker's only message to its agent.
type report struct {
	Outcome agentproto.Outcome `json:"outcome"`
	Steps   []runner.Step      `json:"steps"`
}

// orphanPatience is how long a worker without an agent keeps trying to deliver, once the engine has
// exited. What is left then waits on disk for the next agent.
const orphanPatience = 15 * time.Minute

// Work is the whole life of a worker process: it carries out the job that arrives on orders.
func Work(orders io.Reader, reports io.Writer) error {
	// Only the agent decides when to stop. A log reader that has gone must not kill the worker either.
	// These signals are caught rather than ignored, which the engine would inherit.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	sandbox.HideMemory()
	// Reading them takes long enough to do it while no job waits.
	roots, err := trustedRoots()
	if err != nil {
		return err
	}

	var task assignment
	messages := json.NewDecoder(orders)
	if err := messages.Decode(&task); errors.Is(err, io.EOF) {
		return nil // The agent left before it had a job.
	} else if err != nil {
		return fmt.Errorf("this command is for \"loam agent\" to run: reading the job: %w", err)
	}
	if task.Host.Sandbox != nil {
		if err := sandbox.AdoptOrphans(); err != nil {
			return err
		}
	}
	server, err := newClient(task.Address, task.Job.Token, roots)
	if err != nil {
		return err
	}
	w := &work{assignment: task, session: newSession(server, task.Logging.logger().With("agent", task.Agent), record{
		Address: task.Address, Agent: task.Agent, RunID: task.Job.RunID, Token: task.Job.Token, LeaseSeconds: task.Job.LeaseSeconds,
	})}

	delivery, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	go func() {
		var order leaveOrder
		for messages.Decode(&order) == nil {
			w.interrupt(abandon("agent %q %s", task.Agent, order.Reason))
		}
		w.interrupt(abandon("agent %q died", task.Agent))
		<-w.engineDone
		time.AfterFunc(orphanPatience, giveUp)
	}()
	outcome := w.carryOut(delivery)
	return json.NewEncoder(reports).Encode(report{Outcome: outcome, Steps: w.steps})
}
