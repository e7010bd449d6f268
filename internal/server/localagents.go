package server

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// LocalAgents are agents of the built-in pool that run as children of the server.
type LocalAgents struct {
	Count int
	// Dir holds a directory for each agent, and the cache that they share.
	Dir string
	// Address, Token and CAFile say how they reach the server.
	Address, Token, CAFile string
	// Hidden are the server's files, which no run may reach. Empty ones are left out.
	Hidden []string
	Logger *slog.Logger
}

// Run keeps the agents running until ctx ends, and then waits while they finish their jobs.
func (a LocalAgents) Run(ctx context.Context) {
	var agents sync.WaitGroup
	for i := range a.Count {
		agents.Go(func() {
			name := fmt.Sprint("local-", i+1)
			for {
				err := a.runOne(ctx, name)
				select {
				case <-ctx.Done():
					return
				case <-time.After(2 * time.Second):
					a.Logger.Warn("Starting an agent again", "agent", name, "error", err)
				}
			}
		})
	}
	agents.Wait()
}

func (a LocalAgents) runOne(ctx context.Context, name string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self, "agent", "--data-dir", filepath.Join(a.Dir, name), "--cache-dir", filepath.Join(a.Dir, "cache"))
	cmd.Env = append(withoutSecrets(os.Environ()), "TFC_ADDRESS="+a.Address, "TFC_AGENT_TOKEN="+a.Token, "TFC_AGENT_NAME="+name)
	cmd.Env = append(cmd.Env, "LOAM_AGENT_HIDE="+a.hiddenList())
	if a.CAFile != "" {
		cmd.Env = append(cmd.Env, "SSL_CERT_FILE="+a.CAFile)
	}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	// In a group of its own, the agent gets one signal from the server and none from the terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd.Run()
}

// hiddenList adds to the administrator's own list, which is a line of CSV.
func (a LocalAgents) hiddenList() string {
	list := os.Getenv("LOAM_AGENT_HIDE")
	for _, path := range a.Hidden {
		if path != "" {
			list += `,"` + strings.ReplaceAll(path, `"`, `""`) + `"`
		}
	}
	return strings.TrimPrefix(list, ",")
}

// secretVariables are the server's own, of which its agents get none.
var secretVariables = []string{
	"LOAM_ADMIN_TOKEN", "LOAM_AGENT_TOKEN", "LOAM_DATABASE", "LOAM_ENCRYPTION_KEY", "LOAM_PREVIOUS_ENCRYPTION_KEY",
	"LOAM_SMTP_URL", "LOAM_SSO_CLIENT_SECRET",
}

func withoutSecrets(environment []string) []string {
	return slices.DeleteFunc(environment, func(variable string) bool {
		key, _, _ := strings.Cut(variable, "=")
		return slices.Contains(secretVariables, key)
	})
}
