package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Go lets garbage grow to the size of the live heap, to pay for scanning that heap. Our data holds
// few pointers, and is hardly scanned, so that would double its memory for nothing. After each
// collection, room for garbage is set from what the collector really has to scan.
// It is a quarter as much while the data is growing, which is when the process reaches its greatest size.
const (
	leastRoom      = 8 << 20
	roomPerScanned = 2
	liveShare      = 16 // sweeping does take time for each page, so room is at least this fraction of the heap
	growingShare   = 4
	keptShare      = 16 // the data is growing if it has passed its peak by this fraction of the last room

	worthReturning = 32 << 20
	returnDelay    = 50 * time.Millisecond
)

func heapMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// tuneCollector paces the collector from now on, unless the user has set GOGC.
func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		afterNextCollection(0, 0)
	}
}

func afterNextCollection(peak, lastRoom uint64) {
	runtime.AddCleanup(new(*byte), func(struct{}) {
		const leastHeap = 4 << 20 // the runtime's least goal at 100 percent, which scales with the percentage
		live := max(heapMetric("/gc/heap/live:bytes"), leastHeap)
		room := max(leastRoom, roomPerScanned*heapMetric("/gc/scan/total:bytes"))
		if live > peak+lastRoom/keptShare {
			room /= growingShare
		}
		if live > peak || live < peak/2 {
			peak = live
		}
		room = max(room, live/liveShare)
		debug.SetGCPercent(int(100 * room / live))
		afterNextCollection(peak, room)
	}, struct{}{})
}

// memoryReturner returns a function to call after a flush. An idle program would keep the freed memory for minutes.
func memoryReturner() func() {
	timer := time.AfterFunc(time.Hour, func() {
		if heapMetric("/memory/classes/heap/objects:bytes") > worthReturning {
			debug.FreeOSMemory()
		}
	})
	timer.Stop()
	return func() { timer.Reset(returnDelay) }
}

// spareProcessor gives Go a second processor even on one core. A goroutine that waits for the disk
// keeps its processor for 10 ms or more, and clients would wait that long for the only one.
func spareProcessor() {
	if runtime.GOMAXPROCS(0) == 1 && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(2)
	}
}
