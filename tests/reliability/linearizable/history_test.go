package linearizable

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

var full = flag.Bool("full", false, "check 2,000 histories of each kind, not 20")

const clients, steps = 6, 20

// A state has two strings and two lists, a and b, each list a string of one-byte elements.
type state map[string]string

// apply is the dull model: it runs a command, and spells its reply as flatten does.
func (s state) apply(args []string) string {
	key := args[1]
	old := s[key]
	switch args[0] {
	case "GET":
		return old
	case "GETSET":
		s[key] = args[2]
		return old
	case "INCRBY":
		n, _ := strconv.Atoi(old)
		by, _ := strconv.Atoi(args[2])
		s[key] = strconv.Itoa(n + by)
		return s[key]
	case "MSET":
		s[key], s[args[3]] = args[2], args[4]
		return "OK"
	case "MGET":
		return old + " " + s[args[2]]
	case "RPUSH":
		s[key] += args[2]
		fallthrough
	case "LLEN":
		return strconv.Itoa(len(s[key]))
	}
	if old == "" { // a pop that times out must have seen its list empty
		return ""
	}
	switch s[key] = old[1:]; args[0] {
	case "BLMOVE":
		s[args[2]] += old[:1]
	case "BLPOP":
		return key + " " + old[:1]
	}
	return old[:1]
}

func flatten(v wire.Value) string {
	parts := make([]string, len(v.Elems))
	for i, e := range v.Elems {
		parts[i] = flatten(e)
	}
	return v.Text + strings.Join(parts, " ")
}

// An operation is one command, or a transaction. One that watched key a, and read it, holds only if a still has that value.
type operation struct {
	commands [][]string
	watched  *string
}

var model = porcupine.Model{
	Init: func() any { return [2]string{} },
	Step: func(before, input, output any) (bool, any) {
		op, values := input.(operation), before.([2]string)
		s, replies := state{"a": values[0], "b": values[1]}, []string{}
		for _, args := range op.commands {
			replies = append(replies, s.apply(args))
		}
		return strings.Join(replies, " ") == output && (op.watched == nil || *op.watched == values[0]), [2]string{s["a"], s["b"]}
	},
}

// In these, K is a key, O the other key, N a number and E an element. Commands between commas make a transaction.
var workloads = map[string][]string{
	"strings":      {"GET K", "GETSET K N", "INCRBY K N", "MSET K N O N", "MGET K O"},
	"lists":        {"RPUSH K E", "RPUSH K E", "BLPOP K 0.002", "BLMOVE K O LEFT RIGHT 0.002", "LPOP K", "LLEN K"},
	"transactions": {"INCRBY K N,INCRBY O N", "GET K,GET O", "GETSET K N", "WATCH,GETSET b N,INCRBY a N"},
}

func draw(random *rand.Rand, workload []string) (commands [][]string) {
	k := random.IntN(2)
	fill := strings.NewReplacer(" K", " "+"ab"[k:k+1], " O", " "+"ba"[k:k+1],
		" N", fmt.Sprint(" ", random.IntN(1000)), " E", fmt.Sprintf(" %c", 'a'+random.IntN(26)))
	for line := range strings.SplitSeq(fill.Replace(workload[random.IntN(len(workload))]), ",") {
		commands = append(commands, strings.Fields(line))
	}
	return commands
}

// perform reports false for a transaction that WATCH cancelled, which must have done nothing.
func perform(c *wire.Conn, commands [][]string) (op operation, output string, done bool, err error) {
	do := func(args ...string) wire.Value {
		reply, failure := c.Do(args...)
		err = errors.Join(err, failure)
		return reply
	}
	if op.commands = commands; len(commands) == 1 {
		output = flatten(do(commands[0]...))
		return op, output, true, err
	}
	if commands[0][0] == "WATCH" {
		do("WATCH", "a")
		op = operation{commands[1:], new(do("GET", "a").Text)}
	}
	do("MULTI")
	for _, args := range op.commands {
		do(args...)
	}
	reply := do("EXEC")
	return op, flatten(reply), reply.Kind != wire.NilArray, err
}

func record(t *testing.T, conns []*wire.Conn, workload []string, seed int) (history []porcupine.Operation) {
	conns[0].Must(t, "FLUSHALL")
	var clock atomic.Int64
	var mu sync.Mutex
	var group sync.WaitGroup
	for id, c := range conns {
		group.Go(func() {
			random := rand.New(rand.NewPCG(uint64(seed), uint64(id)))
			for range steps {
				call := clock.Add(1)
				op, output, done, err := perform(c, draw(random, workload))
				end := clock.Add(1)
				if err != nil {
					t.Error(err)
				} else if done {
					mu.Lock()
					history = append(history, porcupine.Operation{ClientId: id, Input: op, Call: call, Output: output, Return: end})
					mu.Unlock()
				}
			}
		})
	}
	group.Wait()
	return history
}

// A yielding connection lets others in between its requests. In memory, a client would otherwise finish before the next began.
type yielding struct{ net.Conn }

func (c yielding) Write(b []byte) (int, error) {
	time.Sleep(time.Microsecond)
	return c.Conn.Write(b)
}

func TestHistoriesAreLinearizable(t *testing.T) {
	histories := 20
	if *full {
		histories = 2000
	}
	for name, workload := range workloads {
		for _, transport := range []string{"tcp", "memory"} {
			t.Run(name+"/"+transport, func(t *testing.T) {
				s, conns := server.Run(t), make([]*wire.Conn, clients)
				for i := range conns {
					if transport == "tcp" {
						conns[i] = wire.Dial(t, s.Addr())
					} else {
						conn, _ := s.Dial(t.Context(), "", "") // fails only once the server has closed
						conns[i] = wire.NewConn(yielding{conn})
					}
				}
				operations := 0
				for seed := range histories {
					history := record(t, conns, workload, seed)
					if !porcupine.CheckOperations(model, history) {
						t.Fatalf("seed %d has no serial order: %+v", seed, history)
					}
					operations += len(history)
				}
				t.Logf("%d histories, %d operations", histories, operations)
			})
		}
	}
}

func TestTheModelRefusesAStaleRead(t *testing.T) {
	history := []porcupine.Operation{
		{Input: operation{commands: [][]string{{"INCRBY", "a", "1"}}}, Output: "1", Call: 1, Return: 2},
		{Input: operation{commands: [][]string{{"GET", "a"}}}, Output: "", Call: 3, Return: 4},
	}
	if porcupine.CheckOperations(model, history) {
		t.Error("it was accepted")
	}
}
