// Package sandbox keeps a run's programs from the rest of the machine. It needs no privilege.
//
// Landlock and seccomp bind a thread and all that it starts. So a program is started from a thread that has given up its
// rights, and that costs no process in between.
package sandbox

import (
	"fmt"
	"os/exec"
	"slices"
)

// Policy is what programs may reach. A nil Policy is no sandbox at all.
type Policy struct {
	// Read and Write are absolute paths, each with all that is beneath it. One that does not exist is left out.
	Read, Write []string
	// Hidden are cut out of the paths above them. A path within one of them still counts.
	Hidden []string
	// Scratch is like Write, for directories that are emptied after each job.
	Scratch []string
	// Watched is like Write, for files that loam reads afterwards. No pipe can be made there, which would keep loam waiting for ever.
	Watched []string
}

// Anywhere, in Write, also lets a program make files directly in the directories above a hidden one. Landlock cannot give that
// right without giving it beneath them too. So hidden files can then be added to and deleted, though not read, listed or cut short.
const Anywhere = "/"

// Reading returns the policy with more paths to read.
func (p *Policy) Reading(paths ...string) *Policy {
	return p.with(func(wider *Policy) { wider.Read = slices.Concat(p.Read, paths) })
}

// Writing returns the policy with more paths to write.
func (p *Policy) Writing(paths ...string) *Policy {
	return p.with(func(wider *Policy) { wider.Write = slices.Concat(p.Write, paths) })
}

// Watching returns the policy with more Watched paths.
func (p *Policy) Watching(paths ...string) *Policy {
	return p.with(func(wider *Policy) { wider.Watched = slices.Concat(p.Watched, paths) })
}

func (p *Policy) with(change func(*Policy)) *Policy {
	if p == nil {
		return nil
	}
	changed := *p
	change(&changed)
	return &changed
}

// Start starts a command in a sandbox of its own. The command may also read its own program.
func (p *Policy) Start(cmd *exec.Cmd) error {
	if p == nil {
		return cmd.Start()
	}
	return onOwnThread(func() error {
		if err := confineForProgram(p.Reading(cmd.Path)); err != nil {
			return fmt.Errorf("entering the sandbox: %w", err)
		}
		return cmd.Start()
	})
}

// Run is Start and Wait.
func (p *Policy) Run(cmd *exec.Cmd) error {
	if err := p.Start(cmd); err != nil {
		return err
	}
	return cmd.Wait()
}

// Handle calls work, which handles files that a sandboxed program could change, with no right to write outside dir and none to
// read what that program could not. So no link that the program leaves there can turn loam's own rights against anybody.
//
// It binds only work's own goroutine. What needs loam's rights goes through Outside.
func (p *Policy) Handle(dir string, work func() error) error {
	if p == nil {
		return work()
	}
	// In /proc, this thread would find the secrets of its own process.
	files := &Policy{
		Read: slices.Concat(p.Read, p.Write), Write: []string{dir}, Hidden: slices.Concat(p.Hidden, p.Scratch),
	}
	return onOwnThread(func() error {
		if err := confineForFiles(files); err != nil {
			return fmt.Errorf("entering the sandbox: %w", err)
		}
		return work()
	})
}

// Outside calls work with loam's own rights, also from within Handle. It must use no path that a run can change.
func Outside(work func() error) error {
	result := make(chan error)
	go func() { result <- work() }()
	return <-result
}
