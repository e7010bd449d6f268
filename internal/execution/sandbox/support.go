package sandbox

// Support is how much of the sandbox a kernel can give.
type Support int

// The levels of support.
const (
	// Unsupported kernels have no Landlock, or its first version, under which no file can be moved to another directory.
	Unsupported Support = iota
	// withoutTruncate kernels leave it to seccomp to keep files from being cut short.
	withoutTruncate
	// withoutSignals kernels do not keep a program from signalling others, or from their abstract sockets.
	withoutSignals
	// Full has all of it.
	Full
)

// Requirement says what a machine needs for any sandbox.
const Requirement = "Linux 5.19 or later on amd64 or arm64, with Landlock enabled and allowed by the container's seccomp profile"
