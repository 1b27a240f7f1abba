package server_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
)

// streamConn returns a function that sends requests, which may be none, and reads replies of a known length.
func streamConn(t testing.TB, s *server.Server) func(requests, replies []byte) {
	conn, err := s.Dial(context.Background(), "tcp", s.Addr())
	if err != nil {
		t.Fatal(err)
	}
	if err := conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	return func(requests, replies []byte) {
		if _, err := conn.Write(requests); err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadFull(conn, replies); err != nil {
			t.Fatal(err)
		}
	}
}

func streamRequest(line string) string {
	words := strings.Fields(line)
	request := fmt.Sprintf("*%d\r\n", len(words))
	for _, word := range words {
		request += fmt.Sprintf("$%d\r\n%s\r\n", len(word), word)
	}
	return request
}

// streamTurns returns a function that runs 64 times through some commands on a capped stream with a group.
func streamTurns(t testing.TB, commands ...string) func() {
	s := server.Run(t)
	if _, err := s.Do("XGROUP", "CREATE", "s", "g", "0", "MKSTREAM"); err != nil {
		t.Fatal(err)
	}
	var turn string
	for _, command := range commands {
		turn += streamRequest(command)
	}
	requests := []byte(streamRequest("CLIENT REPLY OFF") + strings.Repeat(turn, 64) + streamRequest("CLIENT REPLY ON"))
	exchange, reply := streamConn(t, s), make([]byte, len("+OK\r\n"))
	return func() { exchange(requests, reply) }
}

const cappedAdd = "XADD s MAXLEN ~ 1000 * kind click user 12345"

func TestStreamCommandsMakeNoGarbage(t *testing.T) {
	turns := streamTurns(t, cappedAdd, "XREAD STREAMS s +", "XRANGE s - + COUNT 2",
		"XREADGROUP GROUP g c NOACK STREAMS s >", "XREADGROUP GROUP g c STREAMS s 0", "XACK s g 1-1")
	for range 50 {
		turns()
	}
	if n := testing.AllocsPerRun(50, turns); n > 8 {
		t.Errorf("%v allocations for 64 turns", n)
	}
}

func BenchmarkStreamAdd(b *testing.B) {
	for turns := streamTurns(b, cappedAdd); b.Loop(); {
		turns()
	}
}

func BenchmarkStreamGroupRead(b *testing.B) {
	for turns := streamTurns(b, cappedAdd, "XREADGROUP GROUP g c STREAMS s >", "XTRIM s MAXLEN 500 DELREF"); b.Loop(); {
		turns()
	}
}

func TestAdvanceServesAWaitingClaim(t *testing.T) {
	s := server.Run(t)
	for _, args := range [][]any{
		{"XGROUP", "CREATE", "s", "g", "0", "MKSTREAM"},
		{"XADD", "s", "1", "a", "b"},
		{"XREADGROUP", "GROUP", "g", "slow", "STREAMS", "s", ">"},
	} {
		if _, err := s.Do(args...); err != nil {
			t.Fatal(err)
		}
	}
	exchange := streamConn(t, s)
	exchange([]byte(streamRequest("XREADGROUP GROUP g patient BLOCK 7200000 CLAIM 3600000 STREAMS s >")), nil)
	s.Advance(3 * time.Hour)
	const want = "*1\r\n*2\r\n$1\r\ns\r\n*1\r\n*4\r\n$3\r\n1-0\r\n*2\r\n$1\r\na\r\n$1\r\nb\r\n:36"
	got := make([]byte, len(want))
	if exchange(nil, got); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
