package reconcile

import (
	"errors"
	"fmt"
	"strings"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/plaintext"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// Reasons that any kind may report.
const (
	ReasonSucceeded    = "Succeeded"
	ReasonStarting     = "Starting"
	ReasonOutdatedCRD  = "OutdatedCRD"
	ReasonPaused       = "Paused"
	ReasonDeleting     = "Deleting"
	ReasonRetrying     = "Retrying"
	ReasonInvalidSpec  = "InvalidSpec"
	ReasonRejected     = "Rejected"
	ReasonUnauthorized = "Unauthorized"
	ReasonMissingInput = "MissingInput"
	ReasonNotFound     = "NotFound"
	ReasonNameTaken    = "NameTaken"
	ReasonNotOwned     = "NotOwned"
	ReasonNotMigrated  = "NotMigrated"
	ReasonNotEmpty     = "NotEmpty"
	ReasonInUse        = "InUse"
	ReasonDependency   = "WaitingForDependency"
)

// RetainHint is the way out of any deletion that cannot go on.
const RetainHint = "set spec.deletionPolicy to retain, which deletes this object and nothing remote"

const (
	longestMessage = 4096
	patience       = 15 * time.Second
)

// outcome is how a pass ended.
type outcome struct {
	reason, message string
	// stalled means that a person has to act, and retry that the pass is repeated with backoff.
	stalled, retry bool
	// missing means that something does not exist, which another object may be about to make.
	missing bool
}

func (o *outcome) Error() string { return o.message }

// Stall ends a pass on something that a person has to put right. The next pass comes when something
// that this one read changes, or with the sync period.
func Stall(reason, format string, args ...any) error {
	return &outcome{reason: reason, message: fmt.Sprintf(format, args...), stalled: true}
}

// Wait ends a pass that is on its way. The next one comes as after Stall, or as Pass.Poll or Pass.After ask.
func Wait(reason, format string, args ...any) error {
	return &outcome{reason: reason, message: fmt.Sprintf(format, args...)}
}

// Expect is Wait for something that does not exist. It becomes a stall if that does not come soon.
func Expect(reason, format string, args ...any) error {
	return &outcome{reason: reason, message: fmt.Sprintf(format, args...), missing: true}
}

// In says in which part of a pass an error came about, unless it says so itself.
func In(part string, err error) error {
	_, explained := errors.AsType[*outcome](err)
	_, placed := errors.AsType[placedError](err)
	if explained || placed || strings.HasPrefix(err.Error(), "spec.") {
		return err
	}
	return placedError{fmt.Errorf("%s: %w", part, err)}
}

type placedError struct{ error }

func (e placedError) Unwrap() error { return e.error }

// Unavailable reports that err is about an input that does not exist, or not yet.
func Unavailable(err error) bool {
	return Missing(err) || classify(err).reason == ReasonDependency
}

// Transient reports that err is a failure after which the pass is repeated, and nothing that a person or another object has to mend.
func Transient(err error) bool {
	result := classify(err)
	return result.retry && !result.missing
}

// Waits reports that err is no failure, and only about something that is on its way.
func Waits(err error) bool {
	result := classify(err)
	return err != nil && !result.stalled && !result.retry && !result.missing
}

// ReasonOf returns the reason that the condition Ready would give for err.
func ReasonOf(err error) string { return classify(err).reason }

// NameTaken reports that err is about a remote object that this object may not have.
func NameTaken(err error) bool { return classify(err).reason == ReasonNameTaken }

func classify(err error) outcome {
	if err == nil {
		return outcome{reason: ReasonSucceeded, message: "Up to date"}
	}
	result := outcome{message: tfeclient.Describe(err)}
	known, explained := errors.AsType[*outcome](err)
	_, named := errors.AsType[*tfeclient.MissingError](err)
	switch {
	case explained:
		result.reason, result.stalled, result.retry, result.missing = known.reason, known.stalled, known.retry, known.missing
	case errors.Is(err, tfe.ErrUnauthorized):
		result.reason, result.stalled = ReasonUnauthorized, true
		result.message += ": the server does not accept the token that spec.token.secretKeyRef names"
	case tfeclient.Invalid(err):
		result.reason, result.stalled = ReasonRejected, true
	case tfeclient.NotFound(err):
		// Often it is only a moment early: another object is about to make what this one refers to.
		result.reason, result.retry, result.missing = ReasonNotFound, true, true
		if !named {
			result.message += ", or the token has no permission for this"
		}
	default:
		result.reason, result.retry = ReasonRetrying, true
	}
	return result
}

// losePatience stalls an object that has missed something for longer than the objects of one sync take to be made.
func (p *Pass) losePatience(result outcome) outcome {
	if !result.missing {
		p.memory.missingSince = time.Time{}
		return result
	}
	if p.memory.missingSince.IsZero() {
		p.memory.missingSince = p.Now()
	}
	left := p.memory.missingSince.Add(patience).Sub(p.Now())
	// The condition outlasts a restart of the operator.
	before := meta.FindStatusCondition(p.object.ObjectStatus().Conditions, v1alpha2.ConditionStalled)
	result.stalled = left <= 0 || (Holds(p.object, v1alpha2.ConditionStalled) && before.Reason == result.reason)
	if !result.stalled {
		p.After(left)
	}
	return result
}

// report sets the conditions, and records an event when they change.
func (p *Pass) report(result outcome) {
	status := p.object.ObjectStatus()
	status.ObservedGeneration = p.object.GetGeneration()
	ready := result.reason == ReasonSucceeded
	if before := meta.FindStatusCondition(status.Conditions, v1alpha2.ConditionReady); before == nil ||
		before.Reason != result.reason || before.Message != plaintext.Shorten(result.message, longestMessage) {
		severity := corev1.EventTypeNormal
		if result.stalled || result.retry {
			severity = corev1.EventTypeWarning
		}
		p.record(severity, result.reason, result.message)
	}
	p.SetCondition(v1alpha2.ConditionReady, ready, result.reason, result.message)
	p.SetCondition(v1alpha2.ConditionReconciling, !ready && !result.stalled && result.reason != ReasonPaused, result.reason, "")
	p.SetCondition(v1alpha2.ConditionStalled, result.stalled, result.reason, "")
	for _, name := range []string{v1alpha2.ConditionReconciling, v1alpha2.ConditionStalled} {
		if c := meta.FindStatusCondition(status.Conditions, name); c.Status == metav1.ConditionTrue {
			c.Message = plaintext.Shorten(result.message, longestMessage)
		}
	}
}

// SetCondition sets a condition for the object's present generation.
func (p *Pass) SetCondition(name string, value bool, reason, message string) {
	status := metav1.ConditionFalse
	if value {
		status = metav1.ConditionTrue
	}
	p.SetConditionStatus(name, status, reason, message)
}

// SetConditionStatus is SetCondition for a condition that may be unknown.
func (p *Pass) SetConditionStatus(name string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&p.object.ObjectStatus().Conditions, metav1.Condition{
		Type: name, Status: status, Reason: reason, Message: plaintext.Shorten(message, longestMessage),
		ObservedGeneration: p.object.GetGeneration(),
	})
}

// Holds reports whether a condition is true of the object's present generation.
func Holds(obj Object, name string) bool {
	c := meta.FindStatusCondition(obj.ObjectStatus().Conditions, name)
	return c != nil && c.Status == metav1.ConditionTrue && c.ObservedGeneration == obj.GetGeneration()
}
