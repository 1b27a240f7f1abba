package command

import (
	"fmt"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server/internal/command/keys"
)

func TestSortForgetsEarlierWeights(t *testing.T) {
	cl := startBare(t).Connect(stillPeer{local: true}, 0)
	converse(cl, "RPUSH few 1 2 3")
	const want = "*3\r\n$1\r\n1\r\n$1\r\n2\r\n$1\r\n3\r\n"
	for n := 1; n <= keys.KeptSortItems+500; n++ {
		converse(cl, fmt.Sprint("LPUSH many ", n))
		if n < keys.KeptSortItems-500 || n%100 != 0 {
			continue
		}
		for _, how := range []string{"", "ALPHA"} {
			if got, _ := converse(cl, "SORT many LIMIT 0 1 "+how); !strings.HasPrefix(got, "*1") {
				t.Fatal(got)
			}
			if got, _ := converse(cl, "SORT few BY missing* "+how); got != want {
				t.Fatalf("after a sort of %d, missing weights give %q", n, got)
			}
		}
	}
}
