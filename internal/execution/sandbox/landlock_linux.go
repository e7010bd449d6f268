package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// restrictions are what Landlock is asked to restrict at each level. The network is never among them.
var restrictions = map[Support]landlock.Config{
	withoutTruncate: {HandledAccessFS: landlock.V2.HandledAccessFS},
	withoutSignals:  {HandledAccessFS: landlock.V3.HandledAccessFS},
	Full:            {HandledAccessFS: landlock.V6.HandledAccessFS, Scoped: landlock.V6.Scoped},
}

var support = sync.OnceValue(func() Support {
	for level := Full; level > Unsupported && auditArch != 0; level-- {
		if ruleset, _, err := restrictions[level].NewRulesetFD(); err == nil {
			_ = unix.Close(ruleset)
			return level
		}
	}
	return Unsupported
})

// Supported tells what this kernel can do.
func Supported() Support { return support() }

const (
	toRead  landlock.AccessFSSet = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	toWatch landlock.AccessFSSet = toRead | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeSym | ll.AccessFSRefer
	toWrite landlock.AccessFSSet = toWatch | ll.AccessFSMakeFifo | ll.AccessFSIoctlDev
	// toMake are the least with which a file can be made, filled and deleted.
	toMake landlock.AccessFSSet = ll.AccessFSMakeReg | ll.AccessFSMakeDir | ll.AccessFSWriteFile | ll.AccessFSRemoveFile
	// ofFiles are the rights that apply to what is no directory.
	ofFiles landlock.AccessFSSet = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev
)

// Programs need these. loam's own handling of a run's files does not, and would find its own secrets in /proc.
var (
	kernelDirs = []string{"/proc", "/sys"}
	devices    = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}
)

func confineForProgram(p *Policy) error {
	if err := restrict(restrictions[support()], p.Reading(kernelDirs...).Writing(devices...)); err != nil {
		return err
	}
	return filterCalls(support())
}

func confineForFiles(p *Policy) error {
	p.Hidden = slices.Concat(p.Hidden, kernelDirs, []string{"/dev"})
	// The thread must still be able to interrupt the engine.
	return restrict(landlock.Config{HandledAccessFS: restrictions[support()].HandledAccessFS}, p)
}

// restrict binds the calling thread.
func restrict(config landlock.Config, p *Policy) error {
	if config.HandledAccessFS == 0 {
		return errors.New("it needs " + Requirement)
	}
	hidden := resolve(p.Hidden)
	var anywhere []landlock.Rule
	if slices.Contains(p.Write, Anywhere) {
		anywhere = rules(toMake, []string{Anywhere})
	}
	ruleset, flags, err := config.NewRulesetFD(slices.Concat(
		anywhere,
		rules(config.HandledAccessFS&toRead, around(hidden, p.Read)),
		rules(config.HandledAccessFS&toWatch, around(hidden, p.Watched)),
		rules(config.HandledAccessFS&toWrite, around(hidden, slices.Concat(p.Write, p.Scratch))),
	)...)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("giving up new privileges: %w", err)
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("giving up capabilities: %w", err)
	}
	return ll.LandlockRestrictSelf(ruleset, flags)
}

func rules(rights landlock.AccessFSSet, paths []string) (rules []landlock.Rule) {
	for _, path := range paths {
		switch info, err := os.Lstat(path); {
		case err != nil || info.Mode().Type() == os.ModeSymlink:
			// A link grants nothing: what it leads to has its own rule, or none.
		case info.IsDir():
			rules = append(rules, landlock.PathAccess(rights, path).IgnoreIfMissing())
		default:
			rules = append(rules, landlock.PathAccess(rights&ofFiles, path).IgnoreIfMissing())
		}
	}
	return rules
}
