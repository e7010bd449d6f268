package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode"
)

// git runs the git program on a bare repository that is thrown away.
type git struct {
	dir string
	// settings and env reach git through its environment, which other users cannot read.
	settings [][2]string
	env      []string
	// secrets are cut from what the host says.
	secrets []string
}

// gitError is what git said when it failed.
type gitError struct{ said string }

func (e *gitError) Error() string { return fmt.Sprintf("git: %.500s", e.said) }

var noSuchRef = []string{"couldn't find remote ref", "not our ref", "unadvertised object", "invalid refspec"}

func says(err error, phrases ...string) bool {
	failure, is := errors.AsType[*gitError](err)
	return is && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(failure.said, phrase) })
}

// explain tells the failures that are the address's or the credentials' from those of the network.
func explain(err error) error {
	switch {
	case says(err, "could not read Username", "could not read Password"):
		return invalid("the repository does not exist, or needs credentials: name a Secret with username and password in gitSecret")
	case says(err, "Authentication failed", "Permission denied (", "returned error: 401", "returned error: 403"):
		return invalid("the host refused the credentials (%v)", err)
	case says(err, "Host key verification failed"):
		return invalid("the host's key is not in known_hosts")
	case says(err, "' not found", "epository not found", "does not appear to be a git repository"):
		return invalid("there is no such repository (%v)", err)
	}
	return err
}

// run returns what a command prints.
func (g *git) run(ctx context.Context, input string, args ...string) (string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = g.dir, g.environment()
	// In a session of its own, ssh has no terminal to ask on, and git's helpers can be ended with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	stdout := &bounded{full: func() { stop(tooManyFiles()) }}
	stderr := &bounded{full: func() { stop(errors.New("the host does not stop talking")) }}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), stdout, stderr
	err := cmd.Run()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	// A shared SSH connection outlives git, and holds its output open.
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return stdout.text.String(), nil
	}
	said := stderr.text.String()
	for _, secret := range g.secrets {
		said = strings.ReplaceAll(said, secret, "***")
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(said, "?"), func(c rune) bool { return c == ' ' || unicode.IsControl(c) })
	return "", &gitError{said: cmp.Or(strings.Join(words, " "), err.Error())}
}

// repositoryVariables are set within a Git hook, and would turn git to the caller's repository.
var repositoryVariables = []string{"GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_INDEX_FILE", "GIT_QUARANTINE_PATH"}

func (g *git) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(repositoryVariables, name)
	})
	env = append(env, "GIT_DIR="+g.dir, "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file", "LC_ALL=C")
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // Unset, there are no settings to keep.
	for _, setting := range g.settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting[1]))
		count++
	}
	return append(append(env, fmt.Sprint("GIT_CONFIG_COUNT=", count)), g.env...)
}

// bounded keeps what git writes, which a host could make endless.
type bounded struct {
	text strings.Builder
	full func()
}

func (b *bounded) Write(more []byte) (int, error) {
	if b.text.Len()+len(more) > maxFiles {
		b.full()
		return len(more), nil
	}
	return b.text.Write(more)
}
