package model

import (
	"time"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// Job is a run's plan or apply, as a piece of work for an agent. The TFE API shows it as a plan or
// an apply, and its log is the blob with the same id.
type Job struct {
	ID     string
	RunID  string
	Phase  Phase
	Status JobStatus
	PoolID string
	// ProjectID is that of its workspace when it was queued, and Turn is the time of its last claim, in microseconds.
	// Claims are shared out by them.
	ProjectID string
	Turn      int64
	// Fence counts the claims. Only the holder of the latest one may write.
	Fence int64
	// AgentID and LeaseEndsAt are set from the claim on. A claimed job stays queued until its agent starts it.
	AgentID     string
	LeaseEndsAt time.Time
	// Attempts counts the starts.
	Attempts int
	// LogStart is where the present attempt's output begins in the log.
	LogStart int64
	Changes
	QueuedAt  time.Time
	StartedAt time.Time
	EndedAt   time.Time
}

// Phase tells plans from applies.
type Phase string

// The phases of a run.
const (
	PhasePlan  Phase = "plan"
	PhaseApply Phase = "apply"
)

// JobStatus is how far a job has got.
type JobStatus string

// The statuses of a job.
const (
	JobPending     JobStatus = "pending"
	JobQueued      JobStatus = "queued"
	JobRunning     JobStatus = "running"
	JobFinished    JobStatus = "finished"
	JobErrored     JobStatus = "errored"
	JobCanceled    JobStatus = "canceled"
	JobUnreachable JobStatus = "unreachable"
)

// Changes counts the resources that a job plans or applies, under the names of the TFE API and the database.
type Changes struct {
	Additions    int `json:"resource-additions"`
	Updates      int `json:"resource-changes"`
	Destructions int `json:"resource-destructions"`
	Imports      int `json:"resource-imports"`
	Moves        int `json:"resource-moves"`
	Forgets      int `json:"resource-forgets"`
}

// ChangesOf is the inverse of Counts.
func ChangesOf(c loamapi.Changes) Changes {
	return Changes{Additions: c.Add, Updates: c.Change, Destructions: c.Destroy, Imports: c.Import, Moves: c.Move, Forgets: c.Forget}
}

// Counts returns the changes in the form that can be added up and put into words.
func (c Changes) Counts() loamapi.Changes {
	return loamapi.Changes{Add: c.Additions, Change: c.Updates, Destroy: c.Destructions, Import: c.Imports, Move: c.Moves, Forget: c.Forgets}
}

// Ended tells whether the job will do no more.
func (j *Job) Ended() bool { return !j.EndedAt.IsZero() }

// HeldBy tells whether the claim with this fencing number still holds the job.
func (j *Job) HeldBy(fence int64) bool { return j.Fence == fence && j.AgentID != "" && !j.Ended() }

// Expired tells whether a job that had started was taken from its agent after its lease had run out, without that agent's word.
func (j *Job) Expired(now time.Time) bool {
	if j.Ended() {
		now = j.EndedAt
	}
	return j.Attempts > 0 && j.AgentID == "" && !now.Before(j.LeaseEndsAt)
}

// Queue offers the job to a workspace's pool. A job that is queued again keeps its place.
func (j *Job) Queue(w *Workspace, now time.Time) {
	j.Status = JobQueued
	j.PoolID, j.ProjectID = w.PoolID(), w.ProjectID
	j.AgentID = ""
	if j.QueuedAt.IsZero() {
		j.QueuedAt = now
	}
}

// Claim gives the job to an agent, under a new fencing number.
func (j *Job) Claim(agentID string, now time.Time, lease time.Duration) {
	j.Fence++
	j.Turn = now.UnixMicro()
	j.AgentID, j.LeaseEndsAt = agentID, now.Add(lease)
}

// Start notes that the agent is about to run the engine.
func (j *Job) Start(now time.Time) {
	j.Attempts++
	j.Status, j.StartedAt = JobRunning, now
}

// End closes the job.
func (j *Job) End(status JobStatus, now time.Time) {
	j.Status, j.EndedAt = status, now
}

// ValidOutcome checks how an agent says that its job ended.
func ValidOutcome(outcome agentproto.Outcome) error {
	return oneOf("outcome", outcome, agentproto.Succeeded, agentproto.Errored, agentproto.Canceled, agentproto.Abandoned)
}
