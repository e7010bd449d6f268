package agent

import "golang.org/x/sys/unix"

// hideMemory keeps runs, which have the agent's user, from reading its token out of /proc.
func hideMemory() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
