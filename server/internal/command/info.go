package command

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var infoCommands = engine.Family{Group: "server", Commands: []engine.Command{
	{Name: "info", Arity: -1, Flags: spec.Sentinel | spec.Loading | spec.Stale, ACL: spec.ACLDangerous, Since: 1_00_00, Run: info,
		Tips: "nondeterministic_output request_policy:all_shards response_policy:special", Syntax: "[section...]",
		Summary: "Reports the server's state and counters."},
}}

// An infoSection is one heading of INFO and the function that writes its lines.
type infoSection struct {
	title   string
	write   func(*infoReport)
	onlyAll bool // left out of the default set
}

func infoSections() []infoSection {
	return []infoSection{
		{title: "Server", write: infoServer},
		{title: "Clients", write: infoClients},
		{title: "Memory", write: infoMemory},
		{title: "Persistence", write: infoPersistence},
		{title: "Threads", write: infoThreads},
		{title: "Stats", write: infoStats},
		{title: "Replication", write: infoReplication},
		{title: "CPU", write: infoCPU},
		{title: "Hotkeys", write: infoHotkeys},
		{title: "Modules"},
		{title: "Commandstats", write: infoCommandstats, onlyAll: true},
		{title: "Errorstats", write: infoErrorstats},
		{title: "Latencystats", write: infoLatencystats, onlyAll: true},
		{title: "Cluster", write: func(r *infoReport) { r.flag("cluster_enabled", r.engine.Config.ClusterEnabled) }},
		{title: "Keyspace", write: infoKeyspace},
		{title: "Keysizes", write: infoKeysizes},
	}
}

// INFO [section ...]
func info(c *call) error {
	names := c.Args.Rest()
	if len(names) > 1 && c.Predates(7_00_00) {
		return engine.ErrSyntax
	}
	asked := func(name string) bool {
		return slices.ContainsFunc(names, func(arg []byte) bool { return engine.EqualFold(arg, name) })
	}
	all, usual := asked("all") || asked("everything"), len(names) == 0 || asked("default")
	r := infoReportLocal.Of(c.Engine)
	r.engine, r.lines = c.Engine, r.lines[:0]
	sections := infoSections
	if c.Engine.Served.Sentinel {
		sections = sentinelInfoSections
	}
	for _, section := range sections() {
		if wanted := all || usual && !section.onlyAll || asked(section.title); !wanted {
			continue
		}
		if len(r.lines) > 0 {
			r.line()
		}
		if r.line("# ", section.title); section.write != nil {
			section.write(r)
		}
	}
	if c.Engine.Served.Sentinel {
		return c.Reply.Bulk(r.lines)
	}
	return c.Reply.Verbatim("txt", r.lines)
}

// An infoReport is INFO's reply, as far as it has been written. A server keeps one, for the sake of its room.
type infoReport struct {
	engine *engine.Engine
	lines  []byte
}

var infoReportLocal = engine.NewLocal[infoReport]()

func (r *infoReport) linef(format string, args ...any) {
	r.lines = append(fmt.Appendf(r.lines, format, args...), "\r\n"...)
}

func (r *infoReport) line(parts ...string) {
	for _, part := range parts {
		r.lines = append(r.lines, part...)
	}
	r.lines = append(r.lines, "\r\n"...)
}

// field returns the report with the start of a field, for the caller to add a value to and give to end.
func (r *infoReport) field(name string) []byte { return append(append(r.lines, name...), ':') }

func (r *infoReport) end(lines []byte) { r.lines = append(lines, "\r\n"...) }

// text writes a field whose value may be anybody's text, and keeps it to one line.
func (r *infoReport) text(name, value string) {
	lines := append(r.field(name), value...)
	for i := len(lines) - len(value); i < len(lines); i++ {
		if lines[i] == '\r' || lines[i] == '\n' {
			lines[i] = '_'
		}
	}
	r.end(lines)
}

func (r *infoReport) count(name string, n int64) { r.end(strconv.AppendInt(r.field(name), n, 10)) }

func (r *infoReport) bytes(name string, n uint64) { r.end(strconv.AppendUint(r.field(name), n, 10)) }

// decimal writes a number with so many digits after its point.
func (r *infoReport) decimal(name string, f float64, digits int) {
	r.end(strconv.AppendFloat(r.field(name), f, 'f', digits, 64))
}

func (r *infoReport) percent(name string, share float64) {
	r.end(append(strconv.AppendFloat(r.field(name), 100*share, 'f', 2, 64), '%'))
}

func (r *infoReport) int(name string, n int) { r.count(name, int64(n)) }

func (r *infoReport) flag(name string, set bool) {
	if set {
		r.count(name, 1)
	} else {
		r.count(name, 0)
	}
}

// seconds writes a length of time, or -1 unless it is known.
func (r *infoReport) seconds(name string, d time.Duration, known bool) {
	if !known {
		d = -time.Second
	}
	r.count(name, int64(d/time.Second))
}

// zero writes fields that count something which never happens here.
func (r *infoReport) zero(names ...string) {
	for _, name := range names {
		r.lines = append(append(r.lines, name...), ":0\r\n"...)
	}
}

// size writes a number of bytes, and then the same for people to read.
func (r *infoReport) size(name string, bytes uint64) {
	r.bytes(name, bytes)
	r.humanSize(name, bytes)
}

func (r *infoReport) humanSize(name string, bytes uint64) {
	r.end(appendHumanSize(append(append(r.lines, name...), "_human:"...), bytes))
}

func appendHumanSize(dst []byte, bytes uint64) []byte {
	if bytes < 1<<10 || bytes >= 1<<60 {
		return append(strconv.AppendUint(dst, bytes, 10), 'B')
	}
	scaled, unit := float64(bytes)/1024, 0
	for ; scaled >= 1024; unit++ {
		scaled /= 1024
	}
	return append(strconv.AppendFloat(dst, scaled, 'f', 2, 64), "KMGTP"[unit])
}

// ratio is a/b, or 0 if b is.
func ratio[T int | int64 | uint64 | float64](a, b T) float64 {
	if b == 0 {
		return 0
	}
	return float64(a) / float64(b)
}
