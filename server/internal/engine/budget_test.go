package engine

import (
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/host"
)

func TestTheProcessHeapCountsButItsGarbageDoesNot(t *testing.T) {
	const size = 32 << 20
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	e := New(NewTable(), config.Default(), nil)
	defer e.Close()
	runtime.GC()
	e.Budget.process = (int(host.ThisHeap().Active) + size*3/2) * 4 / 3
	e.Budget.total = e.Budget.process
	reserve := func() (err error) {
		e.Do(func() { e.Budget.futile.until, err = 0, e.System(0).Reserve(size) })
		return err
	}
	elsewhere := make([]byte, size)
	if err := reserve(); err != ErrOverBudget {
		t.Errorf("with the heap full, Reserve gave %v", err)
	}
	runtime.KeepAlive(elsewhere)
	if err := reserve(); err != nil {
		t.Errorf("with only garbage in the heap, Reserve gave %v", err)
	}
}
