package devenv

import "syscall"

// childAttributes keep a terminal's Ctrl-C from stopping the children out of order, and stop them if
// "loam dev" is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
