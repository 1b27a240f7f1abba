package transcripts

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/understudy-db/understudy/server"
	_ "github.com/understudy-db/understudy/server/search"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func (tr *transcript) replay(t *testing.T, path string) {
	for _, protocol := range tr.protocols {
		synctest.Test(t, func(t *testing.T) {
			// A bubble starts in 2000, before times that were past when Redis was recorded.
			time.Sleep(time.Until(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)))
			tr.check(t, path, startOurs, protocol)
		})
	}
}

// ours is the stage for replay. It must be inside a synctest bubble.
type ours struct{ *server.Server }

func startOurs(t *testing.T, config [][]string) stage {
	if name, ok := sentinelName(config); ok {
		return startOurSentinel(t, name)
	}
	// A throwaway server saves to memory, whatever a transcript tells it.
	program, err := server.ParseThrowawayArgs([]string{"--port", "0", "--modules", "none"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	options := []server.Option{program.Option}
	for _, directive := range config {
		options = append(options, server.Config(directive[0], directive[1:]...))
	}
	return ours{server.Run(t, options...)}
}

func (s ours) dial(t *testing.T) *wire.Conn {
	c, err := s.Dial(t.Context(), "tcp", "")
	if err != nil {
		t.Fatal(err)
	}
	return wire.NewConn(c)
}

func (s ours) advance(d time.Duration) { s.Advance(d) }

func (ours) settle(*wire.Conn) { synctest.Wait() }

func (ours) ready(c *wire.Conn) bool { return c.Ready(time.Nanosecond) }
