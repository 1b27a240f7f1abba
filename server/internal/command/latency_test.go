package command

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/understudy-db/understudy/server/internal/command/info"
)

func TestLatencySpikes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which begins at second 946684800
		e := startBare(t)
		cl := e.Connect(stillPeer{local: true}, 0)
		converse(cl, "CONFIG SET latency-monitor-threshold 10")
		for _, second := range [][]time.Duration{{20}, {1000, 500}, {9}, {510}} {
			for _, millis := range second {
				e.Do(func() { info.SampleLatency(e, "command", millis*time.Millisecond) })
			}
			time.Sleep(time.Second)
		}
		for _, test := range [][2]string{
			{"LATENCY LATEST", "*1 *4 $7 command :946684803 :510 :1000 "},
			{"LATENCY HISTORY command", "*3 *2 :946684800 :20 *2 :946684801 :1000 *2 :946684803 :510 "},
			{"LATENCY GRAPH command", "high 1000 ms, low 20 ms (all time high 1000 ms)"},
			{"LATENCY GRAPH command", "-\n # \n |_\n ||\n_||\n   \n431\nsss\n"},
			{"LATENCY DOCTOR", "command: 3 latency spikes, of 510 ms on average"},
			{"LATENCY RESET other command\nLATENCY LATEST", ":1 *0 "},
		} {
			if got, _ := converse(cl, test[0]); !strings.Contains(strings.ReplaceAll(got, "\r\n", " "), test[1]) {
				t.Errorf("%s: got %q, want %q", test[0], got, test[1])
			}
		}
	})
}
