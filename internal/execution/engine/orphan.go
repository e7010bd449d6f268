package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// createOutput makes a new, locked file. The engine shares the lock through its standard error and does
// not pass it on to providers, so the lock tells whether the engine lives, even when its parent is gone.
func createOutput(path string) (*os.File, error) {
	if err := errors.Join(os.RemoveAll(path), os.RemoveAll(pidFile(path))); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(fmt.Errorf("locking %s: %w", path, err), file.Close())
	}
	return file, nil
}

func pidFile(output string) string { return output + ".pid" }

// pidPrefix keeps a machine that shares the directory from taking the process id for one of its own.
func pidPrefix() string {
	host, _ := os.Hostname()
	return host + ":"
}

// StopOrphan interrupts the engine that writes to output, if it has outlived the process that ran
// it, and waits until it has exited.
func StopOrphan(ctx context.Context, output string) error {
	file, err := os.Open(output)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	for {
		if err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		text, _ := os.ReadFile(pidFile(output))
		if pid, err := strconv.Atoi(strings.TrimPrefix(string(text), pidPrefix())); err == nil && pid > 1 && os.Remove(pidFile(output)) == nil {
			_ = syscall.Kill(pid, syscall.SIGINT)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}
