package embedded

import (
	"fmt"
	"net"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	theirs "github.com/alicebob/miniredis/v2"
	theirserver "github.com/alicebob/miniredis/v2/server"

	ours "github.com/understudy-db/understudy/server/miniredis"
	ourserver "github.com/understudy-db/understudy/server/miniredis/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func TestEveryMethodIsThereOrKnownToBeLeftOut(t *testing.T) {
	for _, pair := range []struct {
		theirs, ours any
		leftOut      string
	}{
		{new(theirs.Miniredis), new(ours.Miniredis), "Lock TryLock Unlock"},
		{new(theirs.RedisDB), new(ours.RedisDB), ""},
		{new(theirs.Subscriber), new(ours.Subscriber), "Publish"},
		{new(theirserver.Server), new(ourserver.Server), "Dispatch ServeConn"},
		{new(theirserver.Peer), new(ourserver.Peer), ""},
		{new(theirserver.Writer), new(ourserver.Writer), ""},
	} {
		var missing []string
		kind := reflect.TypeOf(pair.theirs)
		for want := range kind.Methods() {
			if got, found := reflect.TypeOf(pair.ours).MethodByName(want.Name); !found {
				missing = append(missing, want.Name)
			} else if got.Type.String() != want.Type.String() {
				t.Errorf("%s is %v, want %v", want.Name, got.Type, want.Type)
			}
		}
		if got := strings.Join(missing, " "); got != pair.leftOut {
			t.Errorf("%v lacks %q, want %q", kind, got, pair.leftOut)
		}
	}
}

// A step is a method and its arguments. A string that begins with ">" is instead a command for a client to send,
// and with "?" one of whose reply only an error's code counts.
type step []any

// A side is one of the two servers.
type side struct {
	server interface {
		Addr() string
		Close()
	}
	errors map[error]string
	conn   *wire.Conn
}

func bothSides(t *testing.T) (their, our *side) {
	return &side{server: theirs.RunT(t), errors: errorNames(theirs.ErrKeyNotFound, theirs.ErrWrongType, theirs.ErrNotValidHllValue,
			theirs.ErrIntValueError, theirs.ErrIntValueOverflowError, theirs.ErrFloatValueError)},
		&side{server: ours.RunT(t), errors: errorNames(ours.ErrKeyNotFound, ours.ErrWrongType, ours.ErrNotValidHllValue,
			ours.ErrIntValueError, ours.ErrIntValueOverflowError, ours.ErrFloatValueError)}
}

func errorNames(errs ...error) map[error]string {
	names := map[error]string{}
	for i, err := range errs {
		names[err] = fmt.Sprintf("named error %d: %v", i, err)
	}
	return names
}

// take describes what a step gives.
func (s *side) take(t *testing.T, st step) string {
	name := st[0].(string)
	switch name[0] {
	case '>', '?':
		return s.send(t, strings.Fields(name[1:]), name[0] == '?')
	case '+': // a new connection
		s.conn = nil
		return ""
	}
	target := reflect.ValueOf(s.server)
	if method, ok := strings.CutPrefix(name, "DB3."); ok {
		target, name = target.MethodByName("DB").Call([]reflect.Value{reflect.ValueOf(3)})[0], method
	}
	var args []reflect.Value
	for _, arg := range st[1:] {
		args = append(args, reflect.ValueOf(arg))
	}
	var text []string
	for _, result := range target.MethodByName(name).Call(args) {
		if err, failed := result.Interface().(error); failed {
			return "failed: " + s.errors[err]
		}
		text = append(text, fmt.Sprintf("%#v", result))
	}
	return strings.Join(text, ", ")
}

func (s *side) send(t *testing.T, command []string, codeOnly bool) string {
	if s.conn == nil {
		conn, err := net.Dial("tcp", s.server.Addr())
		if err != nil {
			return "refused"
		}
		t.Cleanup(func() { _ = conn.Close() })
		s.conn = wire.NewConn(conn)
	}
	reply, err := s.conn.Do(command...)
	if err != nil {
		return "dropped"
	}
	if codeOnly {
		return regexp.MustCompile(`^\(error\) "?([A-Z]+)|$`).FindStringSubmatch(reply.String())[1]
	}
	return reply.String()
}

func compare(t *testing.T, steps ...step) {
	t.Helper()
	their, our := bothSides(t)
	defer their.server.Close()
	defer our.server.Close()
	for i, st := range steps {
		if want, got := their.take(t, st), our.take(t, st); got != want {
			t.Fatalf("step %d, %v:\n got %s\nwant %s", i, st, got, want)
		}
	}
}

var epoch = time.Date(2020, time.March, 1, 12, 0, 0, 123456000, time.UTC)

var fixture = []step{
	{"SetTime", epoch}, {"Set", "string", "v"}, {"Set", "number", "41"}, {"Set", "huge", "9223372036854775807"}, {"SetTTL", "number", time.Hour},
	{"Push", "list", "b", "a"}, {"SetAdd", "set", "b", "a"}, {"HSet", "hash", "b", "text", "a", "1"}, {"HExpire", "hash", "a", time.Minute},
	{"ZAdd", "zset", 2.5, "a"}, {"ZAdd", "zset", -1.0, "b"}, {"XAdd", "stream", "5-1", []string{"f", "v", "g", ""}},
}

// TestEachMethodOnEachTypeOfKey compares the result, and the data afterwards.
func TestEachMethodOnEachTypeOfKey(t *testing.T) {
	for _, call := range []step{
		{"Exists"}, {"Del"}, {"Unlink"}, {"Type"}, {"TTL"}, {"Get"}, {"Set", "w"}, {"Incr", 2}, {"Incr", -2}, {"Incrfloat", 0.5}, {"IncrByFloat", -1.0},
		{"List"}, {"Lpush", "x"}, {"Push", "x", "y"}, {"RPush", "x"}, {"Lpop"}, {"Pop"}, {"RPop"},
		{"SetAdd", "a", "x"}, {"SAdd", "x", "x"}, {"Members"}, {"SMembers"}, {"IsMember", "a"}, {"SIsMember", "x"}, {"SRem", "a", "x"}, {"SCard"},
		{"HGet", "a"}, {"HGet", "x"}, {"HKeys"}, {"HSet", "x", "1", "b", "2"}, {"HSetEX", time.Second, "x", "1"}, {"HDel", "b"},
		{"HIncr", "a", 2}, {"HIncrBy", "b", 2}, {"HIncrfloat", "x", 0.5}, {"HIncrByFloat", "b", 0.5},
		{"HExpire", "b", time.Second}, {"HExpire", "x", time.Second}, {"HPersist", "a"}, {"HPersist", "b"}, {"HTTL", "a"}, {"HTTL", "b"},
		{"ZAdd", 1.0, "a"}, {"ZAdd", 1.0, "x"}, {"ZRem", "a"}, {"ZRem", "x"}, {"ZMembers"}, {"SortedSet"}, {"ZScore", "a"}, {"ZScore", "x"}, {"ZMScore", "b", "x"},
		{"XAdd", "", []string{"f", "v"}}, {"XAdd", "1-1", []string{"f", "v"}}, {"Stream"},
	} {
		for _, key := range []string{"missing", "string", "number", "huge", "list", "set", "hash", "zset", "stream"} {
			if key == "huge" && call[0] != "Incr" {
				continue // Redis adds floats with more precision
			}
			t.Run(fmt.Sprint(call[0], "/", key), func(t *testing.T) {
				compare(t, slices.Concat(fixture, []step{slices.Concat(step{call[0], key}, call[1:]), {"Dump"}, {"TTL", key}, {"HTTL", "hash", "a"}})...)
			})
		}
	}
}

func TestSequences(t *testing.T) {
	for name, steps := range map[string][]step{
		"databases": {
			{"Keys"}, {"Dump"}, {"Set", "a", "0"}, {"DB3.Set", "b", "3"}, {"DB3.SetTTL", "b", time.Hour}, {"Keys"}, {"DB3.Keys"}, {"Select", 3}, {"Keys"}, {">GET a"}, {">SELECT 100"}, {">SET c 1"},
			{"Copy", 3, "b", 0, "a"}, {"Copy", 3, "x", 0, "a"}, {"SwapDB", 0, 3}, {"Dump"}, {"TTL", "a"}, {"FlushDB"}, {"Keys"}, {"Select", 100}, {"Keys"}, {"FlushAll"}, {"Keys"},
		},
		"FlushAll leaves all but keys": {
			{">SCRIPT LOAD return(1)"}, {"SetTime", epoch}, {"RequireAuth", "pw"}, {"FlushAll"}, {">PING"}, {">AUTH pw"}, {">TIME"}, {">SCRIPT EXISTS 1fa00e76656cc152ad327c13fe365858fd7be306"},
		},
		"long values": {{"Set", "a", strings.Repeat("x", 60)}, {"Set", "b", strings.Repeat("x", 61)}, {"Set", "c", "\x00\n"}, {"Dump"}},
		"HyperLogLog": {
			{"PfAdd", "a", "1", "2"}, {"PfAdd", "a", "1"}, {"DB3.HllAdd", "b", "3"}, {"PfAdd", "b", "3"}, {"PfCount", "a", "b"}, {"PfMerge", "c", "a", "b"}, {"PfCount", "c"}, {"PfCount", "x"},
			{"Set", "s", "v"}, {"Push", "l", "v"}, {"PfAdd", "s", "1"}, {"PfAdd", "l", "1"}, {"PfCount", "s"}, {"PfCount", "l"}, {"PfMerge", "a", "s"}, {"PfMerge", "a", "l"},
		},
		"random members": {{"SRandMember", "s"}, {"SetAdd", "s", "a"}, {"Seed", 1}, {"SRandMember", "s"}, {"Set", "k", "v"}, {"SRandMember", "k"}},
		"FastForward ages TTLs, and not the time": {
			{"SetTime", epoch}, {">SET a v EX 60"}, {">SET b v PX 60001"}, {">HSET h f v g v"}, {">HEXPIRE h 60 FIELDS 1 f"}, {"FastForward", 59 * time.Second}, {">PTTL a"}, {">TIME"}, {">XADD s * f v"},
			{"FastForward", time.Second}, {">DBSIZE"}, {"Keys"}, {"HKeys", "h"}, {"TTL", "b"}, {"FastForward", -time.Second}, {"TTL", "b"}, {">EXPIREAT b 1583064100"}, {">TTL h"}, {">PEXPIRETIME b"},
		},
		"SetTime moves the time, and not TTLs": {
			{">SET a v EX 60"}, {"SetTime", epoch.AddDate(20, 0, 0)}, {"TTL", "a"}, {"SetTime", epoch.Truncate(time.Second)}, {"TTL", "a"}, {">TIME"}, {">EVAL return(redis.call('TIME')) 0"}, {">EXPIRETIME a"},
			{">EXPIREAT a 1583064100"}, {"TTL", "a"}, {">SET b v PXAT 1583064000001"}, {"TTL", "b"}, {">GETEX b EXAT 1583064005"}, {"TTL", "b"}, {">PEXPIREAT a 1583063999000"}, {"Exists", "a"},
		},
		"idle times go by SetTime": {
			{"SetTime", epoch}, {">XADD s * f v"}, {">XGROUP CREATE s g 0"}, {">XREADGROUP GROUP g c STREAMS s >"}, {"FastForward", time.Hour}, {">XPENDING s g - + 1"},
			{"SetTime", epoch.Add(time.Minute)}, {">XPENDING s g - + 1"}, {">XCLAIM s g d 50000 1583064000123-0"}, {">XPENDING s g - + 1"},
		},
		"ClockTTL": {
			{"SetTime", epoch}, {"ClockTTL", true}, {">SET a v EX 60"}, {"SetTime", epoch.Add(20 * time.Second)}, {"TTL", "a"}, {"SetTime", epoch.Add(10 * time.Second)}, {"TTL", "a"},
			{"SetTime", epoch.Add(30 * time.Second)}, {"TTL", "a"}, {"ClockTTL", false}, {"SetTime", epoch.Add(time.Hour)}, {"TTL", "a"}, {"ClockTTL", true}, {"TTL", "a"}, {"SetTime", epoch.Add(2 * time.Hour)}, {"Keys"},
		},
		"passwords": {
			{">PING"}, {"RequireAuth", "pw"}, {">PING"}, {"Set", "k", "v"}, {"?AUTH no"}, {">AUTH pw"}, {"RequireAuth", "new"}, {">GET k"}, {"+"}, {"?AUTH pw"}, {">AUTH default new"}, {"RequireAuth", ""},
			{"+"}, {">PING"}, {"RequireUserAuth", "ann", "pw"}, {"RequireUserAuth", "bob", "pw"}, {">PING"}, {"?AUTH pw"}, {"?AUTH ann no"}, {">AUTH ann pw"}, {">GET k"},
			{"RequireUserAuth", "ann", ""}, {">GET k"}, {"+"}, {"?AUTH ann pw"}, {"RequireUserAuth", "bob", ""}, {">GET k"}, {">AUTH pw"},
		},
		"SetError": {{"SetError", "boom"}, {">GET k"}, {">NOSUCH"}, {">GET"}, {"Set", "k", "v"}, {"SetError", "LOADING"}, {">GET k"}, {"CommandCount"}, {"SetError", ""}, {">GET k"}},
		"Restart": {
			{">SET k v EX 9"}, {">SCRIPT LOAD return(1)"}, {"RequireAuth", "pw"}, {"SetError", "boom"}, {"Restart"}, {"Close"}, {">PING"}, {"Get", "k"}, {"Set", "j", "v"}, {"Close"},
			{"Restart"}, {"CommandCount"}, {"TotalConnectionCount"}, {"+"}, {">PING"}, {">AUTH pw"}, {">TTL k"}, {">GET j"}, {">SCRIPT EXISTS 1fa00e76656cc152ad327c13fe365858fd7be306"}, {"Close"}, {"Start"}, {"+"}, {">PING"},
		},
		"counts": {
			{"Set", "k", "v"}, {"CommandCount"}, {">PING"}, {"?NOSUCH"}, {">GET"}, {"CommandCount"}, {">EVAL return(redis.call('GET','k')) 0"}, {"CommandCount"}, {">MULTI"}, {">GET k"}, {">EXEC"}, {"CommandCount"},
			{">BLPOP l 0.001"}, {"CommandCount"}, {"+"}, {">PING"}, {"CurrentConnectionCount"}, {"TotalConnectionCount"}, {"IsReadOnlyCommand", "get"}, {"IsReadOnlyCommand", "SET"}, {"IsReadOnlyCommand", "nosuch"},
		},
		"subscriptions": {
			{"PubSubChannels", ""}, {">SUBSCRIBE b"}, {">SUBSCRIBE a"}, {">PSUBSCRIBE a*"}, {"+"}, {">PSUBSCRIBE a*"}, {"PubSubChannels", ""}, {"PubSubChannels", "b*"}, {"PubSubNumSub", "a", "x"}, {"PubSubNumPat"}, {"Publish", "a", "hi"},
		},
	} {
		t.Run(name, func(t *testing.T) { compare(t, steps...) })
	}
}

// peer is what the two kinds of Peer share.
type peer interface {
	WriteOK()
	WriteInline(string)
	WriteError(string)
	WriteBulk(string)
	WriteStrings([]string)
	WriteInt(int)
	WriteFloat(float64)
	WriteNull()
	WriteLen(int)
	WriteMapLen(int)
	WriteSetLen(int)
	WriteRaw(string)
	Close()
}

func TestHooksAndRegisteredCommands(t *testing.T) {
	custom := func(p peer, cmd string, args []string) {
		p.WriteLen(6)
		p.WriteStrings(append([]string{cmd}, args...))
		p.WriteMapLen(1)
		p.WriteBulk("k")
		p.WriteFloat(1.5)
		p.WriteSetLen(1)
		p.WriteInt(7)
		p.WriteNull()
		p.WriteInline("two\nlines")
		p.WriteRaw(":1\r\n")
	}
	hook := func(p peer, cmd string, args []string) bool {
		switch cmd {
		case "DEL", "ROLE", "UNKNOWN":
			p.WriteError("no " + cmd + strings.Join(args, ","))
		case "ECHO":
			p.WriteOK()
			p.Close()
		default:
			return false
		}
		return true
	}
	their, our := bothSides(t)
	a, b := their.server.(*theirs.Miniredis).Server(), our.server.(*ours.Miniredis).Server()
	a.SetPreHook(func(p *theirserver.Peer, cmd string, args ...string) bool { return hook(p, cmd, args) })
	b.SetPreHook(func(p *ourserver.Peer, cmd string, args ...string) bool { return hook(p, cmd, args) })
	require.NoError(t, a.Register("my.cmd", func(p *theirserver.Peer, cmd string, args []string) { custom(p, cmd, args) }))
	require.NoError(t, b.Register("my.cmd", func(p *ourserver.Peer, cmd string, args []string) { custom(p, cmd, args) }))
	if a.Register("get", nil) == nil || b.Register("get", nil) == nil {
		t.Error("GET could be registered")
	}
	for _, st := range []step{
		{">SET k v"}, {">del k j"}, {">GET k"}, {">role"}, {">unknown a"}, {">my.CMD a b"}, {"CommandCount"}, {">MULTI"}, {">DEL k"}, {">GET k"}, {">EXEC"},
		{"?HELLO 3"}, {">my.cmd"}, {">ECHO bye"}, {">PING"},
	} {
		if want, got := their.take(t, st), our.take(t, st); got != want {
			t.Errorf("%v:\n got %s\nwant %s", st, got, want)
		}
	}
}
