package security

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/loam-iac/loam/internal/protocol/check"
)

// unread matches how trivy says that it left a file or a module out. It exits with 0 all the same.
var unread = regexp.MustCompile(`(?m)\tERROR\t\[terraform.*$`)

func (sc *scan) trivy(ctx context.Context) ([]hit, error) {
	var ignored []byte
	if !sc.set.Inherited {
		ignored, _ = os.ReadFile(filepath.Join(sc.Config.Dir, sc.Config.Root, ".trivyignore")) // Few modules have one.
	}
	ignoreFile, configFile := filepath.Join(sc.copied.Dir, "ignore"), filepath.Join(sc.copied.Dir, "trivy.yaml")
	if err := errors.Join(os.WriteFile(ignoreFile, ignored, 0o600), os.WriteFile(configFile, nil, 0o600), sc.excludeByComment()); err != nil {
		return nil, err
	}
	printed, err := sc.Exec(ctx, sc.command("HOME="+sc.copied.Dir),
		"config", "--skip-check-update", "--skip-version-check", "--disable-telemetry", "--format=json", "--misconfig-scanners=terraform",
		"--cache-dir", filepath.Join(sc.copied.Dir, "cache"), "--config", configFile, "--ignorefile", ignoreFile, "--tf-vars",
		sc.copied.Variables, ".")
	if err != nil {
		return nil, err
	}
	var report struct {
		Results []struct {
			Target            string
			Misconfigurations []struct {
				ID, Message, PrimaryURL string
				Severity                check.Severity
				CauseMetadata           struct {
					Resource  string
					StartLine int
				}
			}
		}
	}
	if err := json.Unmarshal(printed.Stdout, &report); err != nil {
		return nil, fmt.Errorf("reading trivy's report: %w", err)
	}
	var hits []hit
	for _, result := range report.Results {
		for _, m := range result.Misconfigurations {
			hits = append(hits, hit{Finding: check.Finding{
				Rule: ruleID(m.ID), Severity: m.Severity, Resource: m.CauseMetadata.Resource,
				File: result.Target, Line: m.CauseMetadata.StartLine, Message: m.Message, Link: m.PrimaryURL,
			}})
		}
	}
	if problem := unread.Find(printed.Stderr); problem != nil {
		return hits, fmt.Errorf("trivy could not read all of the configuration: %s", strings.Join(strings.Fields(string(problem))[1:], " "))
	}
	return hits, nil
}

// excludeByComment ends the first line of each of the root's blocks with the exclusions. Only in a comment
// does trivy know a rule by its name from tfsec, and its report has none of those names.
func (sc *scan) excludeByComment() error {
	comment := ""
	for _, rule := range sc.set.Settings.Security.Exclude {
		comment += " #trivy:ignore:" + rule
	}
	for _, file := range sc.Config.FilesIn(sc.Config.Root) {
		if comment == "" || filepath.Ext(file.Path) == ".json" {
			continue
		}
		text, err := os.ReadFile(sc.copied.Of(file))
		if err != nil {
			return err
		}
		lines := strings.Split(string(text), "\n")
		for _, block := range file.Blocks {
			first := &lines[block.DefRange.Start.Line-1]
			*first = strings.TrimSuffix(*first, "\r") + comment
		}
		if err := os.WriteFile(sc.copied.Of(file), []byte(strings.Join(lines, "\n")), 0o600); err != nil {
			return err
		}
	}
	return nil
}
