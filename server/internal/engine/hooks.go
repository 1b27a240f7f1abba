package engine

import (
	"slices"
	"time"
)

// Hooks are where features listen to the engine. A feature sets its hook only while
// it is in use, so that an unused one costs a test of an empty slice.
type Hooks struct {
	// Ran follows each handler, nested ones too, with its error. A command that blocks is
	// reported with Call.Blocked set, and again with Call.Origin&Retry once it is served.
	Ran Hook[func(*Call, error)]
	// Refused follows a request that never reached its handler. Call.Command may be nil.
	Refused Hook[func(*Call, error)]
	// Unblocked follows the reply of a blocked command that was not run again, as after a timeout.
	Unblocked Hook[func(*Call, error)]
	// Discarded gets each queued request of a transaction that ends without running it.
	Discarded Hook[func(*Client, *Command, [][]byte)]
	// Signalled follows Call.Wake, if any client is blocked.
	Signalled Hook[func(c *Call, key []byte)]
	// Dropped follows the expiry or eviction of a key, or the expiry of some of its fields.
	Dropped Hook[func(c *Call, key []byte, event Event)]
	// Delivered precedes each message or invalidation that is sent to a client.
	Delivered Hook[func(to *Client, channel, message []byte)]
	// Reshaped follows a change of the server's role or slots, which it is told in words.
	Reshaped Hook[func(how string)]
	// Slow follows a command that reached the SLOWLOG or latency-monitor threshold.
	Slow Hook[func(*Call, time.Duration)]
	// Swept follows each round of removing expired keys, with the time that it took.
	Swept Hook[func(*Engine, time.Duration)]
	// Propagate gets what each atomic unit changed, for the AOF and replicas.
	Propagate Hook[func(*Propagation)]
	// UnitEnded follows each atomic unit: a top-level command, a served waiter or a Do.
	UnitEnded Hook[func()]
	// TurnEnding precedes each release of replies, and the release of the lock. It may send messages and unblock clients.
	TurnEnding Hook[func()]
	// Connected follows the making of a client.
	Connected Hook[func(*Client)]
	// Cleared follows RESET and precedes the end of a client: forget what it had set up.
	Cleared Hook[func(*Client)]
	// Reconfigured follows start-up and each change to Config.
	Reconfigured Hook[func()]
	// Closing precedes the end of the clients in Close.
	Closing Hook[func()]
}

// Durability is how the append-only file orders replies after its writes.
type Durability interface {
	// Replying precedes the release of a client's new output to its transport; see Client.Hold.
	Replying(*Client)
	// Sending precedes the sending of replies, and is called without the lock. mayWait is set
	// for a Session, which is never held, and which gets any error in place of its reply.
	Sending(mayWait bool) error
}

// A Hook is a list of named functions, called in the order they were set. It may be changed while it is being called.
// It has no methods, since every importer of this package would compile them again for each F.
type Hook[F any] []listener[F]

type listener[F any] struct {
	name string
	f    F
}

// SetHook adds f to h, in place of any function of that name.
func SetHook[F any](h *Hook[F], name string, f F) {
	UnsetHook(h, name)
	*h = append(*h, listener[F]{name, f})
}

// UnsetHook removes the function of that name, if there is one.
func UnsetHook[F any](h *Hook[F], name string) {
	var kept Hook[F] // a new array, since the old may be in the middle of a call
	for _, l := range *h {
		if l.name != name {
			kept = append(kept, l)
		}
	}
	*h = kept
}

// Dropped calls the hook of that name.
func (c *Call) Dropped(key []byte, event Event) {
	for _, l := range c.Engine.Hooks.Dropped {
		l.f(c, key, event)
	}
}

// Delivered calls the hook of that name.
func (cl *Client) Delivered(channel, message []byte) {
	for _, l := range cl.Engine.Hooks.Delivered {
		l.f(cl, channel, message)
	}
}

// Reshaped calls the hook of that name.
func (e *Engine) Reshaped(how string) {
	for _, l := range e.Hooks.Reshaped {
		l.f(how)
	}
}

// A Stage is a place in the order in which Redis finds reasons to refuse a command.
type Stage uint8

// The stages, each with at most one gate.
const (
	StageIntercept Stage = iota // a test's own functions, which also see a request that is refused before the gates
	StageFault                  // failures that a test asked for
	StageAccess                 // ACL
	StageCluster                // redirection
	StageMemory                 // eviction, and OOM
	StageDisk                   // MISCONF
	StageReplicas               // NOREPLICAS, READONLY and MASTERDOWN
)

type gate struct {
	stage Stage
	check func(*Call) error
}

// SetGate installs the check of one stage, or removes it if nil. A check returns the
// error to refuse the command with, or ErrPostponed.
func (e *Engine) SetGate(stage Stage, check func(*Call) error) {
	gates := slices.DeleteFunc(slices.Clone(e.gates), func(g gate) bool { return g.stage == stage })
	if check != nil {
		gates = append(gates, gate{stage, check})
		slices.SortFunc(gates, func(a, b gate) int { return int(a.stage) - int(b.stage) })
	}
	e.gates = gates
}

// Check asks one stage's gate about a resolved call. Top-level commands pass every
// gate by themselves; nested ones pass only those that their caller asks.
func (c *Call) Check(stage Stage) error {
	for _, g := range c.Engine.gates {
		if g.stage == stage {
			return g.check(c)
		}
	}
	return nil
}
