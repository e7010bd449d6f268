package limited

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	hoard [][]byte
	small = Limits{Memory: 64 << 20, Time: time.Minute, Answer: 1 << 20}
	task  = Task[string, string]{Name: "test", Do: misbehave}
)

func init() { task.Serve() }

func misbehave(how string, attached []byte) string {
	switch how {
	case "hoard":
		for {
			hoard = append(hoard, make([]byte, 1<<20))
		}
	case "ask for a terabyte":
		return strings.Repeat("x", 1<<40)
	case "recurse":
		return misbehave(how, attached) + "."
	case "spin":
		for {
			_ = os.Getpid()
		}
	case "answer at length":
		return strings.Repeat("x", 2<<20)
	case "panic":
		panic("hunter2")
	}
	return strconv.Itoa(os.Getpid()) + string(attached) + os.Getenv("PATH")
}

func TestTheParentOutlivesAnyQuestion(t *testing.T) {
	p := task.Open()
	defer p.Close()
	for how, want := range map[string]string{
		"hoard": "at the limit of 64 MiB of memory", "ask for a terabyte": "at the limit of 64 MiB of memory",
		"recurse": "at the limit of 64 MiB of memory", "spin": "at the limit of 50ms of processor time",
		"answer at length": "above the limit of 1 MiB", "panic": "by a fault in loam",
	} {
		limits := small
		if how == "spin" {
			limits.Time = 50 * time.Millisecond
		}
		_, err := p.Ask(t.Context(), limits, how, nil)
		require.ErrorIs(t, err, ErrStopped, how)
		require.ErrorContains(t, err, want, how)

		answer, err := p.Ask(t.Context(), small, "behave", []byte(" attached"))
		require.NoError(t, err)
		require.Regexp(t, `^\d+ attached$`, answer)
	}

	require.NoError(t, p.cmd.Process.Kill())
	_, err := p.Ask(t.Context(), small, "behave", nil)
	require.NoError(t, err, "a process that was killed while it waited is replaced")

	ended := errors.New("the caller has gone")
	ctx, end := context.WithCancelCause(t.Context())
	end(ended)
	_, err = p.Ask(ctx, small, "spin", nil)
	require.Equal(t, ended, err)
}

func TestAPoolKeepsAProcessForItsSubject(t *testing.T) {
	pool := task.NewPool(2)
	pidFor := func(subject string) (pid string) {
		require.NoError(t, pool.Use(t.Context(), subject, func(p *Process[string, string]) (err error) {
			pid, err = p.Ask(t.Context(), small, "behave", nil)
			return err
		}))
		return pid
	}
	a, b := pidFor("a"), pidFor("b")
	require.NotEqual(t, a, b)
	require.Equal(t, a, pidFor("a"))
	pidFor("c")
	require.Len(t, pool.idle, 2)
	require.Equal(t, a, pidFor("a"))
	require.NotEqual(t, b, pidFor("b"), "the longest unused has made room")
}
