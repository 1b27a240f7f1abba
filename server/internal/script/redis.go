package script

import (
	"strings"

	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/logging"
	"github.com/understudy-db/understudy/server/internal/lua"
)

// openRedis makes the "redis" table that running programs see.
func (r *Runtime) openRedis(l *lua.State) *lua.Table {
	t := l.NewLibrary("redis", []lua.Export{
		{Name: "call", Native: r.run.call},
		{Name: "pcall", Native: r.run.pcall},
		{Name: "error_reply", Native: errorReply},
		{Name: "status_reply", Native: statusReply},
		{Name: "sha1hex", Native: sha1hex},
		{Name: "setresp", Native: r.run.setresp},
		{Name: "set_repl", Native: r.run.setRepl},
		{Name: "acl_check_cmd", Native: r.run.aclCheckCmd},
	})
	t.SetField(l, "REPL_NONE", lua.Int(0))
	t.SetField(l, "REPL_AOF", lua.Int(int(engine.ToAOF)))
	t.SetField(l, "REPL_SLAVE", lua.Int(int(engine.ToReplicas)))
	t.SetField(l, "REPL_REPLICA", lua.Int(int(engine.ToReplicas)))
	t.SetField(l, "REPL_ALL", lua.Int(int(everyone)))
	r.addCommon(l, t)
	return t
}

const everyone = engine.ToAOF | engine.ToReplicas

// addCommon adds what a library can also use while it is being loaded.
func (r *Runtime) addCommon(l *lua.State, t *lua.Table) {
	l.Register(t, []lua.Export{{Name: "log", Native: r.log}})
	for level, name := range []string{"LOG_DEBUG", "LOG_VERBOSE", "LOG_NOTICE", "LOG_WARNING"} {
		t.SetField(l, name, lua.Int(level))
	}
	v := int(r.e.Served.Version())
	t.SetField(l, "REDIS_VERSION", lua.String(r.e.Served.Version().String()))
	t.SetField(l, "REDIS_VERSION_NUM", lua.Int(v/1_00_00<<16|v/100%100<<8|v%100))
}

// raise throws an error table.
func raise(l *lua.State, message string) { l.Raise(errorTable(l, lua.String(message)).Value()) }

const wrongReplyArguments = "ERR wrong number or type of arguments"

func statusReply(l *lua.State) int {
	if l.Count() != 1 || !l.Arg(1).IsString() {
		return l.Return(errorTable(l, lua.String(wrongReplyArguments)).Value())
	}
	return l.Return(wrap(l, "ok", l.Arg(1)).Value())
}

// errorReply takes the first word for the error's code, unless it is the only one.
func errorReply(l *lua.State) int {
	if l.Count() != 1 || !l.Arg(1).IsString() {
		return l.Return(errorTable(l, lua.String(wrongReplyArguments)).Value())
	}
	code, message, coded := strings.Cut(strings.TrimPrefix(cString(l.Arg(1).Str()), "-"), " ")
	if !coded {
		code, message = "ERR", code
	}
	return l.Return(errorTable(l, l.CopyString(code+" "+strings.Trim(message, "\r\n"))).Value())
}

func sha1hex(l *lua.State) int {
	if l.Count() != 1 {
		raise(l, "ERR wrong number of arguments")
	}
	text, _ := l.ToString(l.Arg(1))
	l.Spend(len(text) >> 3)
	return l.Return(l.CopyString(digest(text)))
}

func (r *Runtime) log(l *lua.State) int {
	if l.Count() < 2 {
		raise(l, "ERR redis.log() requires two arguments or more.")
	}
	if _, ok := l.Arg(1).ToNumber(); !ok {
		raise(l, "ERR First argument must be a number (log level).")
	}
	level := l.CheckLong(1)
	if level < int64(logging.Debug) || level > int64(logging.Warning) {
		raise(l, "ERR Invalid log level.")
	}
	b := l.NewBuffer()
	for i, v := range l.Args()[1:] {
		if v.IsText() && i > 0 {
			b.AddByte(' ')
		}
		b.AddText(v)
	}
	l.Spend(callSteps)
	r.e.Log.Logf(logging.Level(level), "%s", cString(b.Finish().Str()))
	return 0
}

// onlyInteger returns the one argument of a function, as 0 if it is no number.
func onlyInteger(l *lua.State, function string) int64 {
	if l.Count() != 1 {
		raise(l, "ERR "+function+" requires one argument.")
	}
	if _, ok := l.Arg(1).ToNumber(); !ok {
		return 0
	}
	return l.CheckLong(1)
}

func (r *run) setresp(l *lua.State) int {
	version := onlyInteger(l, "redis.setresp()")
	if version != 2 && version != 3 {
		raise(l, "ERR RESP version must be 2 or 3.")
	}
	r.replies.RESP3 = version == 3
	return 0
}

func (r *run) setRepl(l *lua.State) int {
	audience := onlyInteger(l, "redis.set_repl()")
	if audience&^int64(everyone) != 0 {
		raise(l, "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
	}
	r.nested.Withhold = everyone &^ engine.Target(audience)
	return 0
}

func (r *run) aclCheckCmd(l *lua.State) int {
	if problem := r.readRequest(l); problem != "" {
		raise(l, problem)
	}
	if err := r.nested.Resolve(r.request); err != nil && r.nested.Command == nil {
		raise(l, "ERR Invalid command passed to redis.acl_check_cmd()")
	} else if err != nil {
		raise(l, "ERR Wrong number of args for redis.acl_check_cmd()")
	}
	return l.Return(lua.Bool(acl.VerdictOn(r.nested).Reason == acl.Allowed))
}
