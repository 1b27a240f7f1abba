package info

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/understudy-db/understudy/server/internal/clientinfo"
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
	write   func(*Report)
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
		{title: "Modules", write: infoModules},
		{title: "Commandstats", write: infoCommandstats, onlyAll: true},
		{title: "Errorstats", write: infoErrorstats},
		{title: "Latencystats", write: infoLatencystats, onlyAll: true},
		{title: "Cluster", write: func(r *Report) { r.flag("cluster_enabled", r.engine.Config.ClusterEnabled) }},
		{title: "Keyspace", write: infoKeyspace},
		{title: "Keysizes", write: infoKeysizes},
	}
}

func infoModules(r *Report) {
	for _, m := range r.engine.Served.Modules() {
		r.linef("module:name=%s,ver=%d,api=1,filters=0,usedby=[],using=[],options=[%s]", m.Listed, m.Version, m.Options)
	}
}

// INFO [section ...]
func info(c *call) error {
	names := c.Args.Rest()
	asked := func(name string) bool {
		return slices.ContainsFunc(names, func(arg []byte) bool { return engine.EqualFold(arg, name) })
	}
	all, usual := asked("all") || asked("everything"), len(names) == 0 || asked("default")
	r := infoReportLocal.Of(c.Engine)
	r.engine, r.tls, r.Lines = c.Engine, clientinfo.UsesTLS(c.Client), r.Lines[:0]
	sections := infoSections
	if c.Engine.Served.Sentinel {
		sections = sentinelInfoSections
	}
	for _, section := range sections() {
		if wanted := all || usual && !section.onlyAll || asked(section.title); !wanted {
			continue
		}
		if len(r.Lines) > 0 {
			r.line()
		}
		if r.line("# ", section.title); section.write != nil {
			section.write(r)
		}
	}
	if c.Engine.Served.Sentinel {
		return c.Reply.Bulk(r.Lines)
	}
	for _, m := range c.Engine.Served.Modules() {
		whole, prefix := asked("everything") || asked("modules") || asked(m.Listed), m.Listed+"_"
		begins := func(arg []byte) bool { return engine.EqualFold(arg[:min(len(arg), len(prefix))], prefix) }
		if !whole && !slices.ContainsFunc(names, begins) {
			continue
		}
		for _, section := range c.Engine.Commands.InfoOf(c, m) {
			if whole || asked(prefix+section.Title) {
				r.moduleSection(prefix, section)
			}
		}
	}
	return c.Reply.Verbatim("txt", r.Lines)
}

func (r *Report) moduleSection(prefix string, section engine.InfoSection) {
	if len(r.Lines) > 0 {
		r.line()
	}
	r.line("# ", prefix, section.Title)
	for _, line := range section.Lines {
		r.line(prefix, line)
	}
}

// An Report is INFO's reply, as far as it has been written. A server keeps one, for the sake of its room.
type Report struct {
	engine *engine.Engine
	tls    bool // the client uses it, and so needs the TLS ports of other servers
	Lines  []byte
}

var infoReportLocal = engine.NewLocal[Report]()

func (r *Report) linef(format string, args ...any) {
	r.Lines = append(fmt.Appendf(r.Lines, format, args...), "\r\n"...)
}

func (r *Report) line(parts ...string) {
	for _, part := range parts {
		r.Lines = append(r.Lines, part...)
	}
	r.Lines = append(r.Lines, "\r\n"...)
}

// field returns the report with the start of a field, for the caller to add a value to and give to end.
func (r *Report) field(name string) []byte { return append(append(r.Lines, name...), ':') }

func (r *Report) end(lines []byte) { r.Lines = append(lines, "\r\n"...) }

// Text writes a field whose value may be anybody's text, and keeps it to one line.
func (r *Report) Text(name, value string) {
	lines := append(r.field(name), value...)
	for i := len(lines) - len(value); i < len(lines); i++ {
		if lines[i] == '\r' || lines[i] == '\n' {
			lines[i] = '_'
		}
	}
	r.end(lines)
}

func (r *Report) Count(name string, n int64) { r.end(strconv.AppendInt(r.field(name), n, 10)) }

func (r *Report) bytes(name string, n uint64) { r.end(strconv.AppendUint(r.field(name), n, 10)) }

// decimal writes a number with so many digits after its point.
func (r *Report) decimal(name string, f float64, digits int) {
	r.end(strconv.AppendFloat(r.field(name), f, 'f', digits, 64))
}

func (r *Report) percent(name string, share float64) {
	r.end(append(strconv.AppendFloat(r.field(name), 100*share, 'f', 2, 64), '%'))
}

func (r *Report) Int(name string, n int) { r.Count(name, int64(n)) }

func (r *Report) flag(name string, set bool) {
	if set {
		r.Count(name, 1)
	} else {
		r.Count(name, 0)
	}
}

// seconds writes a length of time, or -1 unless it is known.
func (r *Report) seconds(name string, d time.Duration, known bool) {
	if !known {
		d = -time.Second
	}
	r.Count(name, int64(d/time.Second))
}

// Zero writes fields that count something which never happens here.
func (r *Report) Zero(names ...string) {
	for _, name := range names {
		r.Lines = append(append(r.Lines, name...), ":0\r\n"...)
	}
}

// size writes a number of bytes, and then the same for people to read.
func (r *Report) size(name string, bytes uint64) {
	r.bytes(name, bytes)
	r.humanSize(name, bytes)
}

func (r *Report) humanSize(name string, bytes uint64) {
	r.end(appendHumanSize(append(append(r.Lines, name...), "_human:"...), bytes))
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
