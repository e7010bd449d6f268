// Package security runs trivy or tfsec, offline.
package security

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/protocol/check"
)

// scan is one run of a scanner.
type scan struct {
	*subject.Subject
	set     check.Set
	program string
	copied  *subject.Copy
}

// hit is a finding as the scanner put it, with the other name of its rule.
type hit struct {
	check.Finding
	alias string
}

// Run scans the root module and all that it calls, with the plan's variables. It returns the scanner's name too.
func Run(ctx context.Context, s *subject.Subject, set check.Set) (scanner string, findings []check.Finding, err error) {
	settings, sc := set.Settings.Security, &scan{Subject: s, set: set}
	scanner = cmp.Or(settings.Scanner, check.Trivy)
	if sc.program, err = s.Find(scanner); err != nil && settings.Scanner == "" {
		if tfsec, missing := s.Find(check.Tfsec); missing == nil {
			scanner, sc.program, err = check.Tfsec, tfsec, nil
		}
	}
	if err != nil {
		return scanner, nil, err
	}
	// The scanners would take the blocks of the tags' override files for resources of their own.
	if sc.copied, err = s.Copy(s.Config.Files, subject.HonoursComments(set, settings.IgnoreComments)); err != nil {
		return scanner, nil, err
	}
	run := sc.trivy
	if scanner == check.Tfsec {
		run = sc.tfsec
	}
	hits, err := run(ctx)
	for _, h := range hits {
		if !h.Severity.AtLeast(check.Low) {
			h.Severity = check.Low
		}
		if h.Severity.AtLeast(settings.MinSeverity) && !slices.ContainsFunc(settings.Exclude, h.isOf) {
			findings = append(findings, sc.place(h.Finding))
		}
	}
	return scanner, findings, err
}

func (sc *scan) command(env ...string) subject.Program {
	return subject.Program{Path: sc.program, Dir: sc.copied.Path(sc.Config.Root), Env: env, Writes: []string{sc.copied.Dir}}
}

func (h hit) isOf(rule string) bool {
	return ruleID(rule) == h.Rule || h.alias != "" && strings.EqualFold(rule, h.alias)
}

// ruleID drops the prefix that tfsec and older versions of trivy give to their rules' numbers.
func ruleID(id string) string { return strings.TrimPrefix(strings.ToUpper(id), "AVD-") }

// place gives the finding the file's own name and, as the scanners only name a call of its module, the resource's address.
func (sc *scan) place(f check.Finding) check.Finding {
	file := sc.copied.Original(sc.Config.Root, f.File)
	if file == nil {
		return f
	}
	f.File = file.Path
	if addresses := sc.Config.AddressesAt(file, f.Line); len(addresses) > 0 && path.Dir(file.Path) != sc.Config.Root {
		call, _, _ := strings.Cut(f.Resource, "[")
		f.Resource = addresses[max(0, slices.IndexFunc(addresses, func(address string) bool { return strings.Contains(address, call+".") }))]
	}
	return f
}
