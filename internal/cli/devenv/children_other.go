//go:build !linux

package devenv

import "syscall"

// childAttributes keep a terminal's Ctrl-C from stopping the children out of order.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
