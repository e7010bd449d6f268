package outbound

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/loam-iac/loam/internal/server/model"
)

// git returns what a command prints.
func (r *Remote) git(ctx context.Context, settings [][2]string, args ...string) (string, error) {
	return r.output(ctx, settings, "git", args...)
}

func (r *Remote) output(ctx context.Context, settings [][2]string, program string, args ...string) (string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout := &printed{stop: stop}
	if err := r.run(ctx, stdout, settings, program, args...); err != nil {
		return "", err
	}
	return stdout.text.String(), nil
}

// run gives git its settings through the environment, where other users cannot read the token.
func (r *Remote) run(ctx context.Context, stdout io.Writer, settings [][2]string, program string, args ...string) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = cmp.Or(r.scratch, os.TempDir())
	cmd.Env = []string{
		"GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=http:https:ssh", "GIT_DIR=" + cmp.Or(r.scratch, os.DevNull),
		"GIT_LITERAL_PATHSPECS=1", fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)),
	}
	for i, setting := range settings {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	for _, name := range []string{"PATH", "GIT_SSL_CAINFO", "HTTPS_PROXY", "https_proxy", "http_proxy", "NO_PROXY", "no_proxy"} {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	// It is git's helpers that wait for the host, and they would outlive git itself.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	stderr := &printed{stop: stop}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if err := cmd.Run(); err != nil {
		reason := cmp.Or(strings.TrimSpace(stderr.text.String()), err.Error())
		if ctx.Err() != nil {
			reason = context.Cause(ctx).Error()
		} else if strings.Contains(reason, "could not read Username") && r.connection.Token == "" {
			reason = "the host asks for credentials, and the server has none for it"
		} else if strings.Contains(reason, "could not read Username") {
			reason = "the host refused the OAuth client's token"
		} else if strings.Contains(reason, "Host key verification failed") {
			reason = "the host's key is not the one in the OAuth client's ssh-known-hosts; if it has really changed, replace or clear that"
		}
		if program == "git" {
			program += " " + args[0]
		}
		return fmt.Errorf("%s of %s: %.500q", program, r.repository.Identifier, reason)
	}
	return nil
}

// printed is what git writes, which a host could make endless.
type printed struct {
	text strings.Builder
	stop context.CancelCauseFunc
}

func (p *printed) Write(more []byte) (int, error) {
	if p.text.Len()+len(more) > maxAnswer {
		err := model.TooLarge("host's answer", maxAnswer)
		p.stop(err)
		return 0, err
	}
	return p.text.Write(more)
}
