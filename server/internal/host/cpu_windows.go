package host

import (
	"syscall"
	"time"
)

// CPUTime is the processor time that the process has used.
func CPUTime() (user, system time.Duration) {
	var usage syscall.Rusage
	process, _ := syscall.GetCurrentProcess()
	_ = syscall.GetProcessTimes(process, &usage.CreationTime, &usage.ExitTime, &usage.KernelTime, &usage.UserTime)
	duration := func(t syscall.Filetime) time.Duration {
		return time.Duration(int64(t.HighDateTime)<<32|int64(t.LowDateTime)) * 100
	}
	return duration(usage.UserTime), duration(usage.KernelTime)
}
