//go:build !linux

package host

import (
	"math"
	"runtime"
)

// System names the operating system and the processor.
func System() string { return runtime.GOOS + " " + runtime.GOARCH }

// TotalMemory is zero, for unknown.
func TotalMemory() uint64 { return 0 }

// Resident is the bytes that the Go runtime holds.
func Resident() uint64 { return ThisHeap().Resident }

// CanMap reports whether the address space has a place for an object of n bytes.
func CanMap(int) bool { return true }

func imposedLimit() uint64 { return math.MaxUint64 }
