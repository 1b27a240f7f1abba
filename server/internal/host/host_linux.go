package host

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"strconv"
	"sync"
	"syscall"
)

// System names the operating system, its release and the processor.
var System = sync.OnceValue(readSystem)

func readSystem() string {
	var name syscall.Utsname
	_ = syscall.Uname(&name)
	return fmt.Sprintf("%s %s %s", cString(name.Sysname[:]), cString(name.Release[:]), cString(name.Machine[:]))
}

// cString reads C's characters, which are signed on some processors.
func cString[Char int8 | uint8](chars []Char) string {
	var text []byte
	for ; len(chars) > 0 && chars[0] != 0; chars = chars[1:] {
		text = append(text, byte(chars[0]))
	}
	return string(text)
}

// TotalMemory is the machine's memory in bytes.
var TotalMemory = sync.OnceValue(readTotalMemory)

func readTotalMemory() uint64 {
	var info syscall.Sysinfo_t
	_ = syscall.Sysinfo(&info)
	return uint64(info.Totalram) * uint64(info.Unit)
}

// Resident is the process's resident memory in bytes.
func Resident() uint64 {
	_, resident := footprint()
	return resident
}

func footprint() (mapped, resident uint64) {
	text, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(text), &mapped, &resident)
	return mapped * uint64(os.Getpagesize()), resident * uint64(os.Getpagesize())
}

func imposedLimit() uint64 {
	limit := uint64(math.MaxUint64)
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path)
		if n, err := strconv.ParseUint(string(bytes.TrimSpace(text)), 10, 64); err == nil {
			limit = min(limit, n)
		}
	}
	if space := addressSpace(); space != unlimited {
		mapped, resident := footprint()
		limit = min(limit, space-min(space, mapped-resident))
	}
	return limit
}

const unlimited = math.MaxUint64 // RLIM_INFINITY

var addressSpace = sync.OnceValue(func() uint64 {
	var space syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &space) != nil {
		return unlimited
	}
	return space.Cur
})

// arena is how much address space Go takes at a time, and it may ask for one more to align it.
const arena = 64 << 20

// CanMap reports whether the address space has a place for an object of n bytes. Go never gives addresses back,
// and does not tell how its free ones lie. So a large object needs new ones, or free ones of a few times its size.
func CanMap(n int) bool {
	space := addressSpace()
	if space == unlimited || n < arena/8 {
		return true
	}
	mapped, _ := footprint()
	return mapped+uint64(n)+3*arena <= space || uint64(n) <= ThisHeap().Free/3
}
