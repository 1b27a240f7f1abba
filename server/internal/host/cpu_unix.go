//go:build unix

package host

import (
	"syscall"
	"time"
)

// CPUTime is the processor time that the process has used.
func CPUTime() (user, system time.Duration) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano()), time.Duration(usage.Stime.Nano())
}
