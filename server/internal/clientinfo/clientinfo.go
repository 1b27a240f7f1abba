// Package clientinfo describes a client as CLIENT LIST and the ACL log do.
package clientinfo

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/memory"
	"github.com/understudy-db/understudy/server/internal/pubsub"
	"github.com/understudy-db/understudy/server/internal/tracking"
)

// Addresses are the two ends of a client's connection.
func Addresses(cl *engine.Client) (remote, local string) {
	if cl.Peer == nil {
		return "", ""
	}
	return cl.Peer.Addrs()
}

// UsesTLS reports whether a client came to the TLS port.
func UsesTLS(cl *engine.Client) bool {
	port := cl.Engine.Config.TLS.Port
	if port == 0 {
		return false
	}
	_, local := Addresses(cl)
	return strings.HasSuffix(local, ":"+strconv.Itoa(port))
}

func descriptorOf(cl *engine.Client) int {
	if socket, ok := cl.Peer.(engine.Socket); ok {
		return socket.Descriptor()
	}
	return -1
}

// Append appends a client's line of CLIENT LIST, without the line end.
// The fields about parts of Redis's buffers that we do not have are zero.
func Append(dst []byte, cl *engine.Client, user string) []byte {
	e := cl.Engine
	remote, local := Addresses(cl)
	queued, command, protocol, events := -1, "NULL", 2, "r"
	if cl.Flags&engine.InMulti != 0 {
		queued = cl.Queued().Len()
	}
	if cl.LastCommand != nil {
		command = cl.LastCommand.FullName
	}
	if cl.RESP3() {
		protocol = 3
	}
	if cl.Unsent.Load() > 0 {
		events = "rw"
	}
	subscriptions := pubsub.SubscriptionsOf(cl)
	watching, stale := cl.Watching()
	line := fields(dst).int64("id=", cl.ID).text(" addr=", remote).text(" laddr=", local)
	line = line.int(" fd=", descriptorOf(cl)).text(" name=", cl.Name).int64(" age=", SecondsSince(e, cl.Created)).int64(" idle=", SecondsSince(e, cl.LastActive))
	line = line.text(" flags=", letters(cl, stale)).int(" db=", cl.DB).int(" sub=", subscriptions.Len(pubsub.Channel))
	line = line.int(" psub=", subscriptions.Len(pubsub.Pattern)).int(" ssub=", subscriptions.Len(pubsub.Shard))
	line = line.int(" multi=", queued).int(" watch=", watching).int(" qbuf=", cl.Pending())
	line = line.int(" qbuf-free=0 argv-mem=0 multi-mem=", cl.Queued().Size()).int(" rbs=0 rbp=0 obl=0 oll=0 omem=", cl.Buffered())
	line = line.int(" omem-shared=", cl.Lent()).int(" omem-unshared=", cl.Buffered()-cl.Lent()).int(" tot-mem=", memory.OfClient(cl))
	line = line.text(" events=", events).text(" cmd=", command).text(" user=", user).int64(" redir=", tracking.ModeOf(cl).RedirectID())
	line = line.int(" resp=", protocol).text(" lib-name=", cl.LibName).text(" lib-ver=", cl.LibVersion)
	line = line.int64(" io-thread=0 tot-net-in=", cl.Received.Load()).int64(" tot-net-out=", cl.Sent).int64(" tot-cmds=", cl.Commands)
	return line.int64(" read-events=", cl.Batches).int64(" avg-pipeline-len-sum=", cl.Batched).int64(" avg-pipeline-len-cnt=", cl.Batches)
}

// A fields is a line of CLIENT LIST, as far as it has been written.
type fields []byte

func (l fields) text(label, value string) fields {
	return append(append(l, label...), value...)
}

func (l fields) int64(label string, n int64) fields {
	return strconv.AppendInt(append(l, label...), n, 10)
}

func (l fields) int(label string, n int) fields { return l.int64(label, int64(n)) }

func letters(cl *engine.Client, stale bool) string {
	has := func(flag engine.ClientFlags) bool { return cl.Flags&flag != 0 }
	var text []byte
	for _, flag := range []struct {
		letter byte
		set    bool
	}{
		{'O', has(engine.Monitoring)},
		{'S', has(engine.Replica)},
		{'M', has(engine.MustObey)},
		{'P', has(engine.Subscribed)},
		{'x', has(engine.InMulti)},
		{'b', cl.Blocked() || cl.Postponed()},
		{'t', tracking.ModeOf(cl).On},
		{'R', tracking.ModeOf(cl).Broken},
		{'B', tracking.ModeOf(cl).Broadcast},
		{'d', stale},
		{'c', has(engine.Closing)},
		{'U', SocketPath(cl) != ""},
		{'r', has(engine.ReadOnly)},
		{'e', has(engine.NoEvict)},
		{'T', has(engine.NoTouch)},
	} {
		if flag.set {
			text = append(text, flag.letter)
		}
	}
	return cmp.Or(string(text), "N")
}

// SocketPath returns the path that a client connected to, or "" unless it is on the Unix socket.
func SocketPath(cl *engine.Client) string {
	remote, _ := Addresses(cl)
	if path, portless := strings.CutSuffix(remote, ":0"); portless && cl.Flags&engine.Hidden == 0 {
		return path
	}
	return ""
}

// SecondsSince is the whole seconds from an earlier uptime to now.
func SecondsSince(e *engine.Engine, uptime time.Duration) int64 {
	return int64((e.Clock.Uptime() - uptime) / time.Second)
}
