// Package host tells about the build, the process and the machine, for INFO and --version.
// A figure that the system does not give is zero.
package host

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync"
)

const module = "github.com/understudy-db/understudy"

// A Build identifies the code that is running.
type Build struct {
	Version  string // of this module, or "devel"
	Commit   string // eight hexadecimal digits, all zero if unknown
	Modified bool   // the working tree differed from the commit
}

// ThisBuild reads what the Go toolchain recorded in the program.
var ThisBuild = sync.OnceValue(readBuild)

func readBuild() Build {
	b := Build{Version: "devel", Commit: "00000000"}
	info := buildInfo()
	for _, m := range append(info.Deps, &info.Main) {
		if m.Path == module && strings.HasPrefix(m.Version, "v") {
			b.Version = m.Version[1:]
		}
	}
	for _, s := range info.Settings {
		switch {
		case info.Main.Path != module: // the commit is that of a program we are embedded in
		case s.Key == "vcs.revision":
			b.Commit = fmt.Sprintf("%.8s", s.Value)
		case s.Key == "vcs.modified":
			b.Modified = s.Value == "true"
		}
	}
	return b
}

// BuildID differs between builds of different code or settings.
var BuildID = sync.OnceValue(func() string {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(buildInfo().String())) // a hash cannot fail
	return fmt.Sprintf("%016x", hash.Sum64())
})

func buildInfo() *debug.BuildInfo {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(info, new(debug.BuildInfo))
}

// Executable is the path of the program, or "" if it is unknown.
var Executable = sync.OnceValue(func() string {
	path, _ := os.Executable()
	return path
})

// A Heap is the bytes of the process's Go memory. Of the first three, each includes the one before.
type Heap struct {
	Allocated uint64 // in objects
	Active    uint64 // in spans that hold objects
	Resident  uint64 // taken from the system and not given back
	Free      uint64 // addresses that the heap can use again
}

// ThisHeap measures the heap without stopping the world.
func ThisHeap() Heap {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/unused:bytes"},
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	value := func(i int) uint64 { return samples[i].Value.Uint64() }
	return Heap{Allocated: value(0), Active: value(0) + value(1), Resident: value(2) - value(3), Free: value(3) + value(4)}
}
