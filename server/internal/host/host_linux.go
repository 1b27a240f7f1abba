package host

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// System names the operating system, its release and the processor.
func System() string {
	var name unix.Utsname
	_ = unix.Uname(&name)
	return fmt.Sprintf("%s %s %s",
		unix.ByteSliceToString(name.Sysname[:]), unix.ByteSliceToString(name.Release[:]), unix.ByteSliceToString(name.Machine[:]))
}

// TotalMemory is the machine's memory in bytes.
func TotalMemory() uint64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)
	return uint64(info.Totalram) * uint64(info.Unit)
}

// Resident is the process's resident memory in bytes.
func Resident() uint64 {
	var size, pages uint64
	text, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(text), &size, &pages)
	return pages * uint64(os.Getpagesize())
}
