package security

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/loam-iac/loam/internal/format/jsonfile"
	"github.com/loam-iac/loam/internal/protocol/check"
)

func (sc *scan) tfsec(ctx context.Context) ([]hit, error) {
	dir, file := sc.copied.Path(sc.Config.Root), filepath.Join(sc.copied.Dir, "report.json")
	if sc.set.Inherited {
		if err := os.RemoveAll(filepath.Join(dir, ".tfsec")); err != nil {
			return nil, err
		}
	}
	_, err := sc.Exec(ctx, sc.command(),
		"--format", "json", "--out", file, "--soft-fail", "--no-module-downloads", "--tfvars-file", sc.copied.Variables,
		"--workspace", sc.Workspace, ".")
	if err != nil {
		return nil, err
	}
	var report struct {
		Results []struct {
			ID                    string `json:"rule_id"`
			Name                  string `json:"long_id"`
			Description, Resource string
			Severity              check.Severity
			Links                 []string
			Location              struct {
				Filename string
				Line     int `json:"start_line"`
			}
		}
	}
	if err := jsonfile.Read(file, &report); err != nil {
		return nil, fmt.Errorf("reading tfsec's report: %w", err)
	}
	var hits []hit
	for _, r := range report.Results {
		hits = append(hits, hit{alias: r.Name, Finding: check.Finding{
			Rule: ruleID(r.ID), Severity: r.Severity, Resource: r.Resource,
			File: r.Location.Filename, Line: r.Location.Line, Message: r.Description, Link: append(r.Links, "")[0],
		}})
	}
	return hits, nil
}
