package sandbox

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// auditArch is how seccomp names this processor's calls. It is 0 where the filter has not been written for them.
var auditArch = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]

const (
	// These are offsets into the kernel's description of a call.
	numberAt, archAt, argumentsAt = 0, 4, 16
	// firstX32Call begins a second numbering of the calls on amd64.
	firstX32Call = 0x40000000
	// openOnAMD64 has no name in Go on the processors that lack it.
	openOnAMD64 = 2
)

type filter = []unix.SockFilter

// filterCalls refuses the calling thread what Landlock leaves open.
func filterCalls(level Support) error {
	program := slices.Concat(
		filter{load(archAt), skipIf(unix.BPF_JEQ, auditArch, 1, 0), fail(unix.ENOSYS)},
		filter{load(numberAt), skipIf(unix.BPF_JGE, firstX32Call, 0, 1), fail(unix.ENOSYS)},
		// A provider could take over its own engine, and have it describe a plan other than the one that it saved.
		refuse(unix.EPERM, unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD),
		// A limit of no open files would stop another process as surely as a signal.
		onCall(unix.SYS_PRLIMIT64, loadArgument(0), skipIf(unix.BPF_JEQ, 0, 1, 0), fail(unix.EPERM), allow()),
		// Keys and System V objects are shared by all of a user's processes, and outlast them.
		refuse(unix.ENOSYS, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_KEYCTL),
		refuse(unix.ENOSYS, systemVCalls[runtime.GOARCH]...),
	)
	if level == withoutTruncate {
		program = append(program, truncations()...)
	}
	program = append(program, allow())
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return fmt.Errorf("installing a seccomp filter: %w", errno)
	}
	return nil
}

// systemVCalls are shmget, shmat, shmctl, semget, semop, semtimedop, semctl, msgget, msgsnd, msgrcv and msgctl.
var systemVCalls = map[string][]uint32{
	"amd64": {29, 30, 31, 64, 65, 220, 66, 68, 69, 70, 71},
	"arm64": {194, 196, 195, 190, 193, 192, 191, 186, 189, 188, 187},
}

// truncations refuses the ways to cut a file short without opening it for writing.
func truncations() filter {
	opening := func(call uint32, flagsArgument uint32) filter {
		return onCall(call, loadArgument(flagsArgument),
			skipIf(unix.BPF_JSET, unix.O_TRUNC, 0, 4),
			unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: unix.O_ACCMODE},
			skipIf(unix.BPF_JEQ, unix.O_WRONLY, 2, 0),
			skipIf(unix.BPF_JEQ, unix.O_RDWR, 1, 0),
			fail(unix.EACCES), allow())
	}
	program := slices.Concat(
		refuse(unix.EACCES, unix.SYS_TRUNCATE), refuse(unix.ENOSYS, unix.SYS_OPENAT2, unix.SYS_IO_URING_SETUP), opening(unix.SYS_OPENAT, 2),
	)
	if runtime.GOARCH == "amd64" {
		program = append(program, opening(openOnAMD64, 1)...)
	}
	return program
}

func refuse(errno unix.Errno, calls ...uint32) (program filter) {
	for _, call := range calls {
		program = append(program, onCall(call, fail(errno))...)
	}
	return program
}

// onCall runs steps that end in a verdict, if the call whose number has been loaded is this one.
func onCall(call uint32, steps ...unix.SockFilter) filter {
	return append(filter{skipIf(unix.BPF_JEQ, call, 0, uint8(len(steps)))}, steps...)
}

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

// loadArgument takes the lower half, which is all of an int.
func loadArgument(index uint32) unix.SockFilter { return load(argumentsAt + 8*index) }

func skipIf(test uint16, value uint32, whenTrue, whenFalse uint8) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: whenTrue, Jf: whenFalse}
}

func fail(errno unix.Errno) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}
}

func allow() unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
}
