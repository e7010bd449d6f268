// Package report tells those who have only Kubernetes what a plan would do: in brief in the status, and at length in a
// ConfigMap, which the operator does not keep in memory.
package report

import (
	"context"
	"fmt"
	"strings"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/plaintext"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

const (
	// Listed is the most resources that a status lists. It lists half as many findings.
	Listed = 20
	// Interval is the time between two reports on a run that works.
	Interval = 15 * time.Second

	longestName    = 256
	longestMessage = 300
	longestMissing = 1024
	longestDiff    = 128 << 10
	longestChecks  = 32 << 10
	// longestLogs is shared by all logs of a report.
	longestLogs = 128 << 10

	timeout      = 30 * time.Second
	firstRetry   = 2 * time.Second
	mostFailures = 5

	stageWorking = "working"
)

// Subject is what a report is about: a run, or the runs of a deployment's components.
type Subject struct {
	ConfigMap string
	// Stage names the point at which the subject rests. It is empty while the subject works.
	Stage string
	// Waits is whether somebody is about to decide on the plan.
	Waits bool
	// Listed and Interval are the constants of those names, or what a subject among many can have of them.
	Listed   int
	Interval time.Duration
	Parts    []Part
	// Omission says which parts are left out, if any, and Partial is whether those may change resources.
	Omission string
	Partial  bool
}

// Part is one run of a subject.
type Part struct {
	// Component is empty but in a Stack.
	Component string
	RunID     string
	// Run and Plan save a request each, if they have just been read.
	Run  *tfe.Run
	Plan *tfeclient.Plan
	// Spent is whether its plan is no part of what the subject is about to do.
	Spent bool
}

// Due tells whether Make has anything to do. A run that is over within the interval gets no report while it works.
// Until a report is due, the second result stands in for the last.
func (s Subject) Due(ctx context.Context, p *reconcile.Pass, last *v1alpha2.RunReport) (bool, *v1alpha2.RunReport) {
	if s.Stage == "" && (last == nil || last.Stage != stageWorking) {
		if last = last.DeepCopy(); last == nil {
			last = &v1alpha2.RunReport{}
		}
		last.Stage, last.Failures, last.RefreshAt = stageWorking, 0, later(p, s.Interval)
		return false, last
	}
	switch {
	case last == nil || (s.Stage != "" && last.Stage != s.Stage):
		return true, last
	case last.RefreshAt != nil:
		left := last.RefreshAt.Sub(p.Now())
		if left > 0 {
			p.After(left)
		}
		return left <= 0, last
	case s.Waits && last.ConfigMap != "":
		// Whoever may edit the ConfigMap must not keep the plan from its approver.
		stored, err := load(ctx, p, last.ConfigMap)
		return err == nil && v1alpha2.ReportDigest(stored.Data) != last.Digest, last
	}
	return false, last
}

// Make reads the subject's runs and writes the ConfigMap. No failure of that may hold up a run, so the report
// says what it lacks, and when there will be another try.
func (s Subject) Make(ctx context.Context, p *reconcile.Pass, last *v1alpha2.RunReport) *v1alpha2.RunReport {
	if last == nil {
		last = &v1alpha2.RunReport{}
	}
	m := &maker{Pass: p, subject: s, last: last, report: &v1alpha2.RunReport{Stage: s.Stage}, data: map[string]string{}}
	if s.Omission != "" {
		m.missing = append(m.missing, s.Omission)
	}
	stored, err := load(ctx, p, s.ConfigMap)
	if err == nil && v1alpha2.ReportDigest(stored.Data) == last.Digest {
		m.lastData = stored.Data
	}

	reading, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	parts := m.readParts(reading)
	m.readChanges(reading, parts)
	m.readChecks(reading, parts)
	m.readLogs(reading, parts)
	if err == nil && len(m.data) > 0 {
		err = m.store(ctx, stored)
	}
	m.lacks("ConfigMap "+s.ConfigMap, err)

	m.report.Missing = plaintext.Shorten(strings.Join(m.missing, "; "), longestMissing)
	m.schedule()
	return m.report
}

// Deferred stands in for a report that is due, and that the next pass is to make.
func Deferred(p *reconcile.Pass) *v1alpha2.RunReport {
	return &v1alpha2.RunReport{Stage: stageWorking, RefreshAt: later(p, 0)}
}

// maker makes one report.
type maker struct {
	*reconcile.Pass
	subject Subject
	last    *v1alpha2.RunReport
	// lastData is that of the last report's ConfigMap, if nobody has touched it.
	lastData map[string]string

	report  *v1alpha2.RunReport
	data    map[string]string
	missing []string
	// failed is whether another try may find more.
	failed bool
}

// lacks notes an error, and tells whether there was one.
func (m *maker) lacks(what string, err error) bool {
	if err == nil {
		return false
	}
	m.missing = append(m.missing, fmt.Sprintf("%s: %s", what, line(tfeclient.Describe(err), longestMessage)))
	m.failed = m.failed || !lasting(err)
	return true
}

func (m *maker) schedule() {
	switch {
	case m.subject.Stage == "":
		m.report.Stage, m.report.RefreshAt = stageWorking, later(m.Pass, m.subject.Interval)
	case m.failed:
		if m.report.Failures = 1; m.last.Stage == m.subject.Stage {
			m.report.Failures += m.last.Failures
		}
		if m.report.Failures < mostFailures {
			m.report.RefreshAt = later(m.Pass, firstRetry<<(2*(m.report.Failures-1)))
		}
	}
}

// later asks for a pass, and returns its time as the status will keep it.
func later(p *reconcile.Pass, wait time.Duration) *metav1.Time {
	p.After(wait)
	return new(metav1.NewTime(p.Now().Add(wait)).Rfc3339Copy())
}

// readParts returns the parts whose run and plan could be read.
func (m *maker) readParts(ctx context.Context) (parts []Part) {
	for _, part := range m.subject.Parts {
		var err error
		if part.Run == nil {
			part.Run, err = m.TFE.Runs.Read(ctx, part.RunID)
		}
		if m.lacks(part.RunID, err) || part.Run.Plan == nil {
			continue
		}
		if part.Plan == nil {
			part.Plan, err = tfeclient.ReadPlan(ctx, m.TFE.Client, part.Run.Plan.ID)
		}
		if !m.lacks("the plan of "+part.RunID, err) {
			parts = append(parts, part)
		}
	}
	return parts
}

func line(text string, limit int) string { return plaintext.Shorten(plaintext.Line(text), limit) }
