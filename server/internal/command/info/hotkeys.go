package info

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/understudy-db/understudy/server/internal/cluster"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/host"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var hotkeysCommands = engine.Family{Group: "server", Commands: []engine.Command{
	{Name: "hotkeys", Arity: -2, Since: 8_06_00, Summary: "Finds the keys that cost the most.", Subcommands: []engine.Command{
		{Name: "get", Arity: 2, Flags: spec.Admin | spec.NoScript, Since: 8_06_00, Run: hotkeysGet,
			Tips:    "nondeterministic_output request_policy:special response_policy:special",
			Summary: "Reports the costliest keys so far."},
		{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 8_06_01, Run: handler.Help,
			Summary: "Lists these subcommands."},
		{Name: "reset", Arity: 2, Flags: spec.Admin | spec.NoScript, Since: 8_06_00, Run: hotkeysReset,
			Tips: "request_policy:special", Summary: "Forgets the last report."},
		{Name: "start", Arity: -2, Flags: spec.Admin | spec.NoScript, Since: 8_06_00, Run: hotkeysStart,
			Tips: "request_policy:special", Syntax: "METRICS=metrics(count:int [CPU] [NET]) [COUNT=k:int] [DURATION=seconds:int] [SAMPLE=ratio:int] [SLOTS=slots(count:int slot:int...)]",
			Summary: "Begins charging each command's time and bytes to its keys."},
		{Name: "stop", Arity: 2, Flags: spec.Admin | spec.NoScript, Since: 8_06_00, Run: hotkeysStop,
			Tips: "request_policy:special", Summary: "Stops the charging, and keeps the report."},
	}},
}}

// hotkeys is the running or the last HOTKEYS session.
type hotkeys struct {
	exists, active bool
	top, sample    int
	cpu, net       keyCosts // nil for a metric that was not asked for
	began          time.Time
	from, to       processMoment
	allTime        time.Duration
	allBytes       int64
	keyedBytes     int64
	timer          *engine.Timer
	keys           []spec.Key
}

var hotkeysLocal = engine.NewLocal[hotkeys]()

// Refresh is for engine.Engine.Refresh.
func (h *hotkeys) Refresh(e *engine.Engine) {
	h.stop(e)
	*h = hotkeys{}
}

type processMoment struct{ uptime, user, system time.Duration }

func momentOf(e *engine.Engine) processMoment {
	user, system := host.CPUTime()
	return processMoment{e.Clock.Uptime(), user, system}
}

// keyCosts holds at most maxCostedKeys; when it is full, the cheaper half is forgotten.
type keyCosts map[string]int64

const maxCostedKeys = 1 << 14

func (k keyCosts) add(key []byte, cost int64) {
	if k == nil {
		return
	}
	if k[string(key)] += cost; len(k) > maxCostedKeys {
		for _, cheap := range k.ranked()[maxCostedKeys/2:] {
			delete(k, cheap)
		}
	}
}

func (k keyCosts) ranked() []string {
	return slices.SortedFunc(maps.Keys(k), func(a, b string) int { return cmp.Or(cmp.Compare(k[b], k[a]), cmp.Compare(a, b)) })
}

func (h *hotkeys) charge(c *call, _ error) {
	took, sent := c.Cost()
	size := int64(resp.Size(c.Args.All()) + sent)
	if c.Origin&(engine.InExec|engine.InScript) == 0 {
		h.allTime, h.allBytes = h.allTime+took, h.allBytes+size
	}
	if h.keys = c.Command.Keys.Append(h.keys[:0], c.Args.All()); len(h.keys) == 0 || c.Env.Rand.IntN(h.sample) != 0 {
		return
	}
	h.keyedBytes += size
	for _, key := range h.keys {
		h.cpu.add(c.Args.All()[key.Pos], int64(took)/int64(len(h.keys)))
		h.net.add(c.Args.All()[key.Pos], size/int64(len(h.keys)))
	}
}

func (h *hotkeys) stop(e *engine.Engine) {
	h.active, h.to = false, momentOf(e)
	h.timer.Stop()
	engine.UnsetHook(&e.Hooks.Ran, "hotkeys")
	e.TimeEach(false)
}

func (h *hotkeys) takeMetrics(c *call) error {
	if !c.Args.Option("METRICS", 1) {
		return engine.Error("ERR METRICS parameter is required")
	}
	count := c.Args.IntIn(1, 2, "ERR METRICS count must be > 0 and <= 2")
	if count > c.Args.Len() {
		return engine.Error("ERR METRICS count does not match number of metric types provided")
	}
	for _, name := range c.Args.Take(count) {
		name := strings.ToUpper(string(name))
		if metric := map[string]*keyCosts{"CPU": &h.cpu, "NET": &h.net}[name]; metric != nil && *metric != nil {
			return engine.Errorf("ERR METRICS %s defined more than once!", name)
		} else if metric != nil {
			*metric = keyCosts{}
		}
	}
	if h.cpu == nil && h.net == nil {
		c.Args.Fail(engine.Error("ERR METRICS no valid metrics passed. Supported: CPU|NET"))
	}
	return c.Args.Err()
}

// HOTKEYS START METRICS count [CPU] [NET] [COUNT k] [DURATION seconds] [SAMPLE ratio]
func hotkeysStart(c *call) error {
	e, next, duration := c.Engine, hotkeys{exists: true, active: true, top: 10, sample: 1}, 0
	if err := next.takeMetrics(c); err != nil {
		return err
	}
	for c.Args.More() {
		switch {
		case c.Args.Option("COUNT", 1):
			next.top = c.Args.IntIn(1, 64, "ERR COUNT must be between 1 and 64")
		case c.Args.Option("DURATION", 1):
			duration = c.Args.IntIn(1, 1_000_000, "ERR DURATION must be between 1 and 1000000")
		case c.Args.Option("SAMPLE", 1):
			next.sample = c.Args.IntIn(1, math.MaxInt32, "ERR SAMPLE ratio must be positive")
		case !c.Args.Option("SLOTS", 1):
			return engine.ErrSyntax
		case e.Config.ClusterEnabled:
			return engine.Error("ERR SLOTS is not supported by this server")
		default:
			return engine.Error("ERR SLOTS parameter cannot be used in non-cluster mode")
		}
	}
	h := hotkeysLocal.Of(e)
	if h.active {
		c.Args.Fail(engine.Error("ERR hotkey tracking session already in progress"))
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	*h = next
	h.began, h.from = e.Clock.Time(), momentOf(e)
	if duration > 0 {
		h.timer = e.After(time.Duration(duration)*time.Second, func() { h.stop(e) })
	}
	engine.SetHook(&e.Hooks.Ran, "hotkeys", h.charge)
	e.TimeEach(true)
	return c.Reply.OK()
}

// HOTKEYS STOP
func hotkeysStop(c *call) error {
	h := hotkeysLocal.Of(c.Engine)
	if !h.active {
		return c.Reply.Null()
	}
	h.stop(c.Engine)
	return c.Reply.OK()
}

// HOTKEYS RESET
func hotkeysReset(c *call) error {
	h := hotkeysLocal.Of(c.Engine)
	if h.active {
		return engine.Error("ERR hotkey tracking session in progress, stop tracking first")
	}
	*h = hotkeys{}
	return c.Reply.OK()
}

// HOTKEYS GET
func hotkeysGet(c *call) error {
	h := hotkeysLocal.Of(c.Engine)
	if !h.exists {
		return c.Reply.Null()
	}
	if h.active {
		h.to = momentOf(c.Engine)
	}
	c.Reply.Array(1)
	m := handler.BeginFields(c)
	m.Name("tracking-active").Flag(h.active)
	m.Name("sample-ratio").Int(h.sample)
	m.Name("selected-slots").Array(1)
	c.Reply.Array(2)
	c.Reply.Int(0)
	c.Reply.Int(cluster.Slots - 1)
	m.Name("all-commands-all-slots-us").Int64(h.allTime.Microseconds())
	m.Name("net-bytes-all-commands-all-slots").Int64(h.allBytes)
	m.Name("collection-start-time-unix-ms").Int64(h.began.UnixMilli())
	m.Name("collection-duration-ms").Int64((h.to.uptime - h.from.uptime).Milliseconds())
	if h.cpu != nil {
		m.Name("total-cpu-time-user-ms").Int64((h.to.user - h.from.user).Milliseconds())
		m.Name("total-cpu-time-sys-ms").Int64((h.to.system - h.from.system).Milliseconds())
	}
	if h.net != nil {
		m.Name("total-net-bytes").Int64(h.keyedBytes)
	}
	h.cpu.reply(&m, "by-cpu-time-us", h.top, int64(time.Microsecond))
	h.net.reply(&m, "by-net-bytes", h.top, 1)
	return m.End()
}

func (k keyCosts) reply(m *handler.FieldMap, name string, top int, unit int64) {
	if k == nil {
		return
	}
	keys := k.ranked()[:min(top, len(k))]
	w := m.Name(name)
	w.Array(2 * len(keys))
	for _, key := range keys {
		w.Text(key)
		w.Int64((k[key] + unit - 1) / unit)
	}
}

func infoHotkeys(r *Report) {
	if h := hotkeysLocal.Peek(r.engine); h != nil && h.exists {
		r.flag("hotkeys-tracking-active", h.active)
		r.Zero("hotkeys-cmd-cpu-time")
	}
}
