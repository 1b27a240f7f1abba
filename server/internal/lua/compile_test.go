package lua

import (
	"runtime"
	"strings"
	"testing"
)

func TestConstantsDoNotKeepTheirSourceAlive(t *testing.T) {
	const sourceSize = 1 << 20
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	l, before := New(DefaultMemoryLimit), live()
	var kept []Value
	for _, code := range []string{"return 'text'", "return {name = 1}"} {
		for range 8 {
			f, err := l.Load(code+strings.Repeat(" ", sourceSize), "=test")
			if err != nil {
				t.Fatal(err)
			}
			if failure := l.Run(func() { kept = append(kept, l.Call1(f)) }); failure != nil {
				t.Fatal(failure)
			}
		}
	}
	if grown := live() - before; grown > 4*sourceSize {
		t.Errorf("%d small values keep %d bytes alive", len(kept), grown)
	}
	runtime.KeepAlive(kept)
}
