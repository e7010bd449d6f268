package sandbox

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// onOwnThread calls work on a thread that ends with it. Go starts no other thread from a locked one, so none inherits its limits.
func onOwnThread(work func() error) error {
	return Outside(func() error {
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			return work()
		}
		// The first thread never ends, and stands for the whole process. While it is held here, the next try gets another.
		defer runtime.UnlockOSThread()
		return onOwnThread(work)
	})
}

// HideMemory keeps this process from being dumped or traced by others of its user.
func HideMemory() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) } // It fails only for other values.

// keptCapabilities let root treat files as it is used to, within what Landlock allows. With some of the others
// it could read the environment of any process, or leave the sandbox.
const keptCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER

// dropCapabilities lasts through every exec, once the thread can gain no new privileges.
func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held, kept [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return err
	}
	kept[0].Effective = held[0].Effective & keptCapabilities
	kept[0].Permitted = held[0].Permitted & keptCapabilities
	return unix.Capset(&header, &kept[0])
}
