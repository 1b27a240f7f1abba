package command

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server/internal/resp"
)

func TestReadingPartOfAStringDoesNotMakeWritersCopyIt(t *testing.T) {
	const size, rounds = 4 << 20, 10
	cl := startBare(t).Connect(stillPeer{local: true}, 0)
	converse(cl, fmt.Sprint("SETRANGE long ", size, " x"))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	replies, _ := converse(cl, strings.Repeat(fmt.Sprint("GETRANGE long 0 ", resp.LendFrom, "\nSETBIT long 1 1\n"), rounds))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > size || len(replies) < rounds*resp.LendFrom {
		t.Errorf("%d bytes of replies took %d bytes", len(replies), used)
	}
}
