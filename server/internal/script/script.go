// Package script binds Lua to the server: the cache of EVAL, the libraries of FCALL, the "redis" table,
// and the conversions between replies and Lua values.
//
// Scripts and functions have a Lua state each, made on first use. Everything needs the engine's lock.
package script

import (
	"container/list"
	"crypto/sha1"
	"encoding/hex"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/lua"
	"github.com/understudy-db/understudy/server/internal/lua/stdlib"
	"github.com/understudy-db/understudy/server/internal/nocopy"
	"github.com/understudy-db/understudy/server/internal/release"
)

// maxEvalScripts is how many scripts EVAL keeps. Those from SCRIPT LOAD are never evicted.
const maxEvalScripts = 500

// DigestLen is the length of a script's name: its SHA-1 in hexadecimal.
const DigestLen = 2 * sha1.Size

// Runtime is one server's scripts and functions.
type Runtime struct {
	// AllowAll lets scripts run commands that are flagged spec.NoScript. It is for DEBUG.
	AllowAll bool

	e      *engine.Engine
	random stdlib.Random
	cache  cache
	shelf  *shelf
	run    run
}

var runtimeLocal = engine.NewLocal[Runtime]()

type cache struct {
	machine  *machine
	byDigest map[string]*Script
	byBody   map[string]*Script // spares EVAL the SHA-1
	recent   list.List          // of the scripts that EVAL added, oldest first
	bytes    int
}

// Of returns the engine's runtime.
func Of(e *engine.Engine) *Runtime { return runtimeLocal.Of(e) }

// Init is called by the engine.
func (r *Runtime) Init(e *engine.Engine) { r.e, r.random, r.shelf = e, stdlib.NewRandom(), new(shelf) }

// A Program is what EVAL or FCALL runs.
type Program struct {
	Name  string // a script's digest, or a function's name
	Flags Flags
	code  lua.Value
}

// A Script is a program in EVAL's cache.
type Script struct {
	Program
	Body  string
	place *list.Element
}

func (s *Script) size() int { return len(s.Body) + s.code.Function().CodeSize() }

func digest(text string) string {
	sum := sha1.Sum(bytesOf(text))
	return hex.EncodeToString(sum[:])
}

// Find returns the script with a digest, in either letter case, or nil.
func (r *Runtime) Find(name []byte) *Script {
	if s := r.cache.byDigest[string(name)]; s != nil || len(name) != DigestLen {
		return s
	}
	return r.cache.byDigest[strings.ToLower(string(name))]
}

// FlagsOf returns the flags that a script's source declares, without compiling it.
func FlagsOf(body []byte) Flags {
	flags, _, err := parseShebang(nocopy.String(body))
	if err != nil {
		return Undeclared
	}
	return flags
}

// Load compiles a script and caches it, unless it is there already. If evictable, it may later make room for others.
func (r *Runtime) Load(source []byte, evictable bool) (*Script, error) {
	c := &r.cache
	if s := c.byBody[string(source)]; s != nil {
		return s, nil
	}
	body := string(source)
	flags, code, err := parseShebang(body)
	if r.e.Served.Lacks(release.ScriptFlags) { // the line is left for the compiler to refuse
		flags, code, err = Undeclared, body, nil
	}
	if err != nil {
		return nil, err
	}
	if c.machine == nil {
		c.machine, c.byDigest, c.byBody = r.newScriptMachine(), map[string]*Script{}, map[string]*Script{}
	}
	compiled, err := c.machine.compile(code, "@user_script")
	if err != nil {
		return nil, engine.Errorf("ERR Error compiling script (new function): %s", cString(err.Error()))
	}
	s := &Script{Program: Program{digest(body), flags, compiled}, Body: body}
	if evictable {
		if c.recent.Len() == maxEvalScripts {
			r.evictOldest()
		}
		s.place = c.recent.PushBack(s)
	}
	c.byDigest[s.Name], c.byBody[body] = s, s
	c.bytes += s.size()
	return s, nil
}

func (r *Runtime) evictOldest() {
	c := &r.cache
	s := c.recent.Remove(c.recent.Front()).(*Script)
	delete(c.byDigest, s.Name)
	delete(c.byBody, s.Body)
	c.bytes -= s.size()
	r.e.Stats.EvictedScripts++
}

// FlushScripts empties the cache, and forgets what scripts have configured in their libraries.
func (r *Runtime) FlushScripts() { r.cache = cache{} }

// Eval runs a script and writes its reply.
func (r *Runtime) Eval(c *engine.Call, s *Script, keys, args [][]byte, readOnly bool) error {
	if s.place != nil {
		r.cache.recent.MoveToBack(s.place)
	}
	return r.run.start(c, r.cache.machine, &s.Program, keys, args, readOnly)
}

// Usage is what INFO reports about scripts and functions.
type Usage struct {
	Scripts, Libraries, Functions int
	ScriptCode, FunctionCode      int // bytes of source and of compiled code
	ScriptData, FunctionData      int // bytes of Lua values
}

// UsageOf counts what an engine holds, in time proportional to what its libraries keep alive.
func UsageOf(e *engine.Engine) (u Usage) {
	r := runtimeLocal.Peek(e)
	if r == nil {
		return u
	}
	u.Scripts, u.Libraries, u.Functions = len(r.cache.byDigest), len(r.shelf.libraries), len(r.shelf.functions)
	if m := r.cache.machine; m != nil {
		u.ScriptData, _ = m.Measure()
		u.ScriptCode = r.cache.bytes
	}
	if m := r.shelf.machine; m != nil {
		u.FunctionData, u.FunctionCode = m.Measure()
	}
	for _, library := range r.shelf.libraries {
		u.FunctionCode += len(library.Source)
	}
	return u
}

// Refresh forgets the cached scripts, as a restart does.
func (r *Runtime) Refresh(*engine.Engine) {
	r.FlushScripts()
	r.AllowAll = false
}
