package control

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/memory"
)

const maxFaults = 1024

// An Action is what a Fault does to a request.
type Action uint8

// The actions.
const (
	Fail      Action = iota + 1 // reply with an error, and do not run it
	Delay                       // run it, and hold its reply and what follows
	Hang                        // do not run it until faults are cleared
	Drop                        // close the connection, and do not run it
	DropReply                   // run it, and close the connection in place of its reply
)

// A Fault is one failure, and the requests that meet it. A request must match every filter that is set.
type Fault struct {
	Action Action
	Error  string
	Delay  time.Duration

	Command     string  // see Scope.commandFilter
	Key, Client string  // patterns
	Count       int     // the times it strikes, or 0 for no limit
	Rate        float64 // the share of matching requests that it strikes, or 0 for all
}

// String spells the fault as the arguments of TEST FAULT.
func (f Fault) String() string {
	text := []byte([...]string{Fail: "ERROR ", Delay: "DELAY ", Hang: "HANG", Drop: "DROP", DropReply: "DROP-REPLY"}[f.Action])
	switch f.Action {
	case Fail:
		text = AppendWord(text, []byte(f.Error))
	case Delay:
		text = fmt.Append(text, f.Delay.Milliseconds())
	}
	for _, filter := range [...][2]string{{" COMMAND ", f.Command}, {" KEY ", f.Key}, {" CLIENT ", f.Client}} {
		if filter[1] != "" {
			text = AppendWord(append(text, filter[0]...), []byte(filter[1]))
		}
	}
	if f.Count != 0 {
		text = fmt.Append(text, " COUNT ", f.Count)
	}
	if f.Rate != 0 {
		text = fmt.Append(text, " RATE ", f.Rate)
	}
	return string(text)
}

// An armedFault is shared by the servers that it covers, so that its count and its draws are theirs together.
type armedFault struct {
	Fault
	commands commandFilter
	number   int            // its place in the order of arming
	node     *engine.Engine // the one that it names, if any
	port     int            // of that node, in a group

	cleared atomic.Bool // on some server
	struck  atomic.Int64
	mu      sync.Mutex // orders draws, and the strikes that follow from them
	random  *rand.Rand
}

func (f *armedFault) String() string {
	if f.port != 0 {
		return fmt.Sprintf("%v, on node %d", f.Fault, f.port)
	}
	return f.Fault.String()
}

func (f *armedFault) unused() bool { return f.struck.Load() == 0 }
func (f *armedFault) spent() bool  { return f.Count > 0 && f.struck.Load() == int64(f.Count) }

// claim decides whether the fault strikes a request that matches it.
func (f *armedFault) claim() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.spent() || f.Rate != 0 && f.random.Float64() >= f.Rate {
		return false
	}
	f.struck.Add(1)
	return true
}

// redisErrors are the texts that a bare code stands for.
var redisErrors = [...]engine.Error{
	"LOADING Redis is loading the dataset in memory",
	"READONLY You can't write against a read only replica.",
	memory.ErrOOM,
	"BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.",
	"MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.",
	"CLUSTERDOWN The cluster is down",
	"TRYAGAIN Multiple keys request during rehashing of slot",
	"NOREPLICAS Not enough good replicas to write.",
	"NOSCRIPT No matching script. Please use EVAL.",
	engine.ErrNoAuth,
	engine.ErrWrongType,
}

// ErrorReply completes a bare code, and gives a code to a text that has none.
func ErrorReply(text string) engine.Error {
	for _, known := range redisErrors {
		if code, _, _ := strings.Cut(string(known), " "); strings.EqualFold(text, code) {
			return known
		}
	}
	if code, _, _ := strings.Cut(text, " "); code == "" || strings.Trim(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") != "" {
		return engine.Error("ERR " + text)
	}
	return engine.Error(text)
}

// Inject arms a fault. If merge is set, one that only repeats the latest is the same fault, for as long as that has not struck.
func (s Scope) Inject(f Fault, merge bool) error {
	commands, err := s.commandFilter(f.Command, "to fail")
	switch {
	case err != nil:
		return err
	case f.Count < 0 || f.Delay < 0 || !(f.Rate >= 0 && f.Rate <= 1):
		return engine.Error("ERR a fault's count and delay cannot be negative, and its rate is from 0 to 1")
	}
	armed := &armedFault{Fault: f, commands: commands, node: s.Node}
	err = s.Each(func(p *Panel) error {
		before := len(p.Faults.live())
		if before >= maxFaults {
			return engine.Errorf("ERR there are %d faults already", maxFaults)
		}
		if armed.random == nil && commands.reaches(p.engine) {
			armed.random = rand.New(rand.NewPCG(p.engine.Config.Seed, uint64(before)+1))
		}
		if s.Node != nil && p.Group != nil {
			armed.port = p.Group.portOf(s.Node)
		}
		return nil
	})
	if err != nil {
		return err
	}
	armed = s.Ledger().enter(armed, merge)
	return s.Each(func(p *Panel) error {
		if commands.reaches(p.engine) {
			p.Faults.arm(armed)
		}
		return nil
	})
}

// ClearFaults is Faults.Clear on each server. A fault of the whole group stays on those that the scope leaves out.
func (s Scope) ClearFaults() error {
	return s.Each(func(p *Panel) error {
		p.Faults.Clear()
		return nil
	})
}

// A FaultStatus is a fault, and what it has done.
type FaultStatus struct {
	Fault
	Port   int // of the node that it names, or 0
	Struck int
	Active bool // it can strike again
}

// Faults lists those that have been armed on any server of the scope, and not cleared, oldest first.
func (s Scope) Faults() (list []FaultStatus, err error) {
	found := map[*armedFault]bool{}
	err = s.Each(func(p *Panel) error {
		for _, f := range slices.Concat(p.Faults.armed, p.Faults.spent) {
			found[f] = true
		}
		return nil
	})
	for _, f := range slices.SortedFunc(maps.Keys(found), func(a, b *armedFault) int { return cmp.Compare(a.number, b.number) }) {
		struck := int(f.struck.Load())
		list = append(list, FaultStatus{f.Fault, f.port, struck, f.Count == 0 || struck < f.Count})
	}
	return list, err
}
