package cli

import (
	"fmt"
	"os"
	"reflect"
	"runtime/debug"
	"strings"
	"syscall"
)

// releaseStartupPages gives back the memory that only the start of the process needed. Every package of the binary
// initialises itself, whichever command runs, and that maps most of the binary. The kernel maps again what is still in use.
func releaseStartupPages() {
	debug.FreeOSMemory()
	mappings, _ := os.ReadFile("/proc/self/smaps") // Without it, the pages stay until the kernel needs them.
	code := reflect.ValueOf(releaseStartupPages).Pointer()
	for _, m := range cleanMappings(string(mappings), code) {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, m.start, m.end-m.start, syscall.MADV_DONTNEED)
	}
}

// mapping is a range of addresses that shows a file.
type mapping struct {
	start, end uintptr
	inode      uint64
}

// cleanMappings returns those of the file that holds an address, if they are read-only and have no page of their own.
// Such a page, which a loader's relocation or a debugger's breakpoint makes, could not be read from the file again.
func cleanMappings(smaps string, address uintptr) []mapping {
	var (
		current             mapping
		permissions, unused string
		binary              uint64
		byInode             = map[uint64][]mapping{}
	)
	for line := range strings.Lines(smaps) {
		var next mapping
		if _, err := fmt.Sscanf(line, "%x-%x %s %s %s %d", &next.start, &next.end, &permissions, &unused, &unused, &next.inode); err == nil {
			current = next
		}
		if current.start <= address && address < current.end {
			binary = current.inode
		}
		if strings.Join(strings.Fields(line), " ") == "Anonymous: 0 kB" && current.inode != 0 && !strings.Contains(permissions, "w") {
			byInode[current.inode] = append(byInode[current.inode], current)
		}
	}
	return byInode[binary]
}
