package controls

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// This file plays random deadlines, waits and controls against a plain model, on fake time.
//
// One RESP3 connection hears every expiry and is also the client that blocks, so what it reads is
// the order in which things happened. Keys are otherwise left alone: only DBSIZE looks at them until
// the end of a round. Times are multiples of a tick, so that the clock often lands exactly on a deadline.

var modelSeeds = flag.Uint64("model-seeds", 60, "how many histories TestTimeAgainstModel plays")

const (
	tick   = 100  // milliseconds
	window = 2000 // for which a stream remembers a message
	slack  = 10   // by when a running clock's sweep must have come
)

type modelKey struct {
	deadline int64            // 0 for none
	fields   map[string]int64 // of a hash, with their deadlines; never changed in place
}

type modelData struct {
	keys     map[string]modelKey // by database and name, as in "1 k7"
	messages map[string]int64    // when each is forgotten; 0 if the model cannot tell
	now      int64
	frozen   bool
}

func (d modelData) clone() modelData {
	d.keys, d.messages = maps.Clone(d.keys), maps.Clone(d.messages)
	return d
}

// A happening is something that the watcher must read, in the order of at.
type happening struct {
	at   int64
	text string
}

type timeModel struct {
	*rand.Rand
	modelData
	t               *testing.T
	server          *server.Server
	actor, watcher  client
	saved           *modelData
	waitLeft        int64 // until the watcher's XREAD times out, or 0
	history         []string
	expired, landed int // how much the history has shown
}

func (m *timeModel) fatalf(format string, args ...any) {
	m.t.Helper()
	m.t.Fatalf("%s\n%s", strings.Join(m.history, "\n"), fmt.Sprintf(format, args...))
}

func (m *timeModel) do(format string, args ...any) wire.Value {
	line := fmt.Sprintf(format, args...)
	m.history = append(m.history, fmt.Sprintf("%.100s", line))
	m.actor.send(line)
	reply, err := m.actor.Receive()
	if err != nil || reply.Kind == wire.Error {
		m.fatalf("%v (%v)", reply, err)
	}
	return reply
}

func (m *timeModel) connect() {
	m.actor, m.watcher, m.waitLeft = dial(m.t, m.server), dial(m.t, m.server), 0
	m.watcher.ok("HELLO 3", "PSUBSCRIBE __keyevent@*__:*expired")
}

// choose selects a database, and returns a key's name there and in the model.
func (m *timeModel) choose(prefix string) (name, key string) {
	db := m.IntN(2)
	m.do("SELECT %d", db)
	name = prefix + strconv.Itoa(m.IntN(6))
	return name, fmt.Sprint(db, " ", name)
}

// deadline draws the first tick after now or a later one.
func (m *timeModel) deadline() int64 { return m.now - m.now%tick + tick*(1+m.Int64N(30)) }

func (m *timeModel) write() {
	at := m.deadline()
	switch name, key := m.choose([]string{"k", "h"}[m.IntN(2)]); {
	case m.IntN(8) == 0:
		m.do("DEL %s", name)
		delete(m.keys, key)
	case m.IntN(4) == 0:
		if m.IntN(4) == 0 {
			at = 0
			m.do("PERSIST %s", name)
		} else {
			m.do("PEXPIREAT %s %d", name, at)
		}
		if k, found := m.keys[key]; found {
			m.keys[key] = modelKey{at, k.fields}
		}
	case name[0] == 'k':
		m.do("SET %s %s PX %d", name, strings.Repeat("v", 1<<m.IntN(12)), at-m.now)
		m.keys[key] = modelKey{deadline: at}
	default:
		k, field := m.keys[key], "f"+strconv.Itoa(m.IntN(5))
		m.do("HSETEX %s PXAT %d FIELDS 1 %s %s", name, at, field, strings.Repeat("v", 1<<m.IntN(8)))
		fields := map[string]int64{}
		maps.Copy(fields, k.fields)
		fields[field] = at
		m.keys[key] = modelKey{k.deadline, fields}
	}
}

func (m *timeModel) sendMessage() {
	m.do("SELECT 2")
	message, before := strconv.Itoa(m.IntN(3)), m.do("XLEN s").String()
	until, known := m.messages[message]
	id := m.do("XADD s IDMP p%s m * f v", message).Text
	added := m.do("XLEN s").String() != before
	if (!known || until != 0) && added != (until <= m.now) {
		m.fatalf("at %d, a message remembered until %d: added is %v", m.now, until, added)
	}
	if added {
		ms, _, _ := strings.Cut(id, "-")
		at, err := strconv.ParseInt(ms, 10, 64)
		require.NoError(m.t, err)
		m.messages[message] = at + window
	}
}

// expire takes the model's data to a time, and returns what that does.
func (m *timeModel) expire(to int64) (all []happening) {
	for key, k := range m.keys {
		db, name, _ := strings.Cut(key, " ")
		event := func(at int64, event string) {
			all = append(all, happening{at, fmt.Sprintf("__keyevent@%s__:%s %s", db, event, name)})
			if m.expired++; at == to {
				m.landed++
			}
		}
		left := maps.Clone(k.fields)
		for _, at := range slices.Compact(slices.Sorted(maps.Values(k.fields))) {
			if at <= to && (k.deadline == 0 || at < k.deadline) {
				event(at, "hexpired")
				maps.DeleteFunc(left, func(_ string, deadline int64) bool { return deadline == at })
			}
		}
		switch {
		case left != nil && len(left) == 0:
			delete(m.keys, key)
		case k.deadline != 0 && k.deadline <= to:
			event(k.deadline, "expired")
			delete(m.keys, key)
		default:
			m.keys[key] = modelKey{k.deadline, left}
		}
	}
	m.now = to
	return all
}

// pass checks what the watcher has read now that time has passed, for waits and perhaps for data.
func (m *timeModel) pass(millis int64, forData bool) {
	var want []happening
	if m.waitLeft > 0 && m.waitLeft <= millis {
		want = append(want, happening{m.now + m.waitLeft, "timeout"})
	}
	if m.waitLeft = max(m.waitLeft-millis, 0); forData {
		want = append(want, m.expire(m.now+millis)...)
	}
	m.hear(want)
}

// hear reads all that has come. Things of the same tick may come in any order.
func (m *timeModel) hear(want []happening) {
	slices.SortFunc(want, func(a, b happening) int { return cmp.Compare(a.at, b.at) })
	for synctest.Wait(); m.watcher.Ready(1); {
		got, err := m.watcher.Receive()
		require.NoError(m.t, err)
		text := "timeout"
		if len(got.Elems) > 0 {
			text = got.Elems[2].Text + " " + got.Elems[3].Text
		}
		i := slices.IndexFunc(want, func(h happening) bool { return h.text == text && h.at <= want[0].at+slack })
		if i < 0 {
			m.fatalf("at %d came %v, want %v", m.now, got, want)
		}
		want = slices.Delete(want, i, i+1)
	}
	if len(want) > 0 {
		m.fatalf("at %d, nothing came of %v", m.now, want)
	}
}

// sleep lets real time pass, to a little after a tick if the clock runs.
func (m *timeModel) sleep() {
	millis := m.deadline() - m.now + slack
	m.history = append(m.history, fmt.Sprint("(sleep ", millis, ")"))
	time.Sleep(time.Duration(millis) * time.Millisecond)
	m.pass(millis, !m.frozen)
}

func (m *timeModel) setClock() {
	to := m.deadline() - tick*m.Int64N(2)*20
	m.do("TEST CLOCK SET %d", to)
	if to >= m.now {
		m.pass(to-m.now, true)
		return
	}
	// A window that has closed opens again only if nothing has yet noticed.
	for message, until := range m.messages {
		if until <= m.now {
			m.messages[message] = 0
		}
	}
	m.now = to
}

func (m *timeModel) reset() {
	m.do("TEST RESET")
	m.modelData = modelData{map[string]modelKey{}, map[string]int64{}, time.Now().UnixMilli(), false}
	if m.waitLeft > 0 {
		m.waitLeft = 0
		m.hear([]happening{{text: "timeout"}})
	}
}

func (m *timeModel) restart() {
	keep := m.IntN(4) > 0
	m.history = append(m.history, fmt.Sprint("(restart ", keep, ")"))
	require.NoError(m.t, m.server.Restart(keep))
	if m.connect(); !keep {
		clear(m.keys)
		clear(m.messages)
	}
}

func (m *timeModel) step() {
	switch n := m.IntN(100); {
	case n < 45:
		m.write()
	case n < 55:
		m.sendMessage()
	case n < 62 && m.waitLeft == 0:
		m.waitLeft = m.deadline() - m.now + tick/2
		m.history = append(m.history, fmt.Sprint("(block ", m.waitLeft, ")"))
		m.watcher.send(fmt.Sprintf("XREAD BLOCK %d STREAMS nothing $", m.waitLeft))
	case n < 70:
		millis := (m.deadline() - m.now) % (10 * tick)
		m.do("TEST CLOCK ADVANCE %d", millis)
		m.pass(millis, true)
	case n < 77:
		m.sleep()
	case n < 81:
		m.setClock()
	case n < 86:
		m.frozen = m.IntN(2) == 0
		m.do("TEST CLOCK %s", map[bool]string{true: "FREEZE", false: "RESUME"}[m.frozen])
	case n < 89:
		m.do("TEST SNAPSHOT saved")
		saved := m.clone()
		m.saved = &saved
	case n < 92 && m.saved != nil:
		m.do("TEST RESTORE saved")
		m.modelData = m.saved.clone()
	case n < 95:
		m.do("DEBUG RELOAD")
	case n < 97:
		m.restart()
	case n < 99:
		m.reset()
	default:
		m.check()
	}
	m.hear(nil)
	size := 0
	for db := range 2 {
		m.actor.ok(fmt.Sprint("SELECT ", db))
		size += int(m.actor.Must(m.t, "DBSIZE").Int())
	}
	if now := m.actor.Must(m.t, "TEST", "CLOCK").Int(); size != len(m.keys) || now != m.now {
		m.fatalf("%d keys at %d, want at %d: %v", size, now, m.now, m.keys)
	}
}

// check reads every deadline back.
func (m *timeModel) check() {
	for _, key := range slices.Sorted(maps.Keys(m.keys)) {
		k := m.keys[key]
		db, name, _ := strings.Cut(key, " ")
		m.do("SELECT %s", db)
		if got := m.do("PEXPIRETIME %s", name).Int(); got != cmp.Or(k.deadline, -1) {
			m.fatalf("the deadline is %d, want %d", got, k.deadline)
		}
		if k.fields != nil && m.do("HLEN %s", name).Int() != int64(len(k.fields)) {
			m.fatalf("the fields are not %v", k.fields)
		}
		for field, at := range k.fields {
			if got := m.do("HPEXPIRETIME %s FIELDS 1 %s", name, field).Elems[0].Int(); got != at {
				m.fatalf("the deadline is %d, want %d", got, at)
			}
		}
	}
}

func TestTimeAgainstModel(t *testing.T) {
	expired, landed := 0, 0
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inBubble(t, func(t *testing.T, s *server.Server) {
				m := &timeModel{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, server: s}
				m.connect()
				m.reset()
				for range 300 {
					m.step()
				}
				m.check()
				expired, landed = expired+m.expired, landed+m.landed
			}, server.Config("enable-debug-command", "yes"), server.Config("notify-keyspace-events", "Exh"),
				server.Config("stream-idmp-duration", strconv.Itoa(window/1000)), server.Config("seed", strconv.FormatUint(seed, 10)))
		})
	}
	t.Logf("%d expiries, %d of them just where the clock was moved to", expired, landed)
}
