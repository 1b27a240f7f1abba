package command

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/memory"
	"github.com/understudy-db/understudy/server/internal/pubsub"
)

// CLIENT INFO
func clientInfo(c *call) error {
	return c.Reply.Verbatim("txt", append(describeClient(make([]byte, 0, 1024), c.Client), '\n'))
}

// CLIENT LIST [TYPE <NORMAL | MASTER | REPLICA | PUBSUB> | ID client-id [client-id ...]]
func clientList(c *call) error {
	var clients []*engine.Client
	switch {
	case !c.Args.More():
		clients = c.Engine.Clients()
	case c.Args.Len() == 2 && c.Args.Flag("TYPE"):
		want := takeClientType(&c.Args)
		clients = slices.DeleteFunc(c.Engine.Clients(), func(cl *engine.Client) bool { return typeOfClient(cl) != want })
	case c.Args.Option("ID", 1):
		for c.Args.More() {
			if cl := c.Engine.Client(c.Args.Int64Or("ERR Invalid client ID")); cl != nil {
				clients = append(clients, cl)
			}
		}
	}
	if err := c.Args.Done(); err != nil {
		return err
	}
	var text []byte
	for _, cl := range clients {
		text = append(describeClient(text, cl), '\n')
		if err := c.Afford(len(text), 1); err != nil {
			return err
		}
	}
	return c.Reply.Verbatim("txt", text)
}

// A clientType is the flag that marks a client of that type; a normal one has none.
type clientType engine.ClientFlags

func typeOfClient(cl *engine.Client) clientType {
	for _, flag := range [...]engine.ClientFlags{engine.Authoritative, engine.Replica, engine.Subscribed} {
		if cl.Flags&flag != 0 {
			return clientType(flag)
		}
	}
	return 0
}

func takeClientType(args *engine.Args) clientType {
	name := cString(args.Bytes())
	switch strings.ToLower(string(name)) {
	case "master":
		return clientType(engine.Authoritative)
	case "replica", "slave":
		return clientType(engine.Replica)
	case "pubsub":
		return clientType(engine.Subscribed)
	case "normal":
	default:
		args.Fail(engine.Errorf("ERR Unknown client type '%s'", name))
	}
	return 0
}

func addressesOf(cl *engine.Client) (remote, local string) {
	if cl.Peer == nil {
		return "", ""
	}
	return cl.Peer.Addrs()
}

func descriptorOf(cl *engine.Client) int {
	if socket, ok := cl.Peer.(engine.Socket); ok {
		return socket.Descriptor()
	}
	return -1
}

// describeClient appends a client's line of CLIENT LIST, without the line end.
// The fields about parts of Redis's buffers that we do not have are zero.
func describeClient(dst []byte, cl *engine.Client) []byte {
	e := cl.Engine
	remote, local := addressesOf(cl)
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
	watching, stale := cl.Watching()
	line := clientLine(dst).int64("id=", cl.ID).text(" addr=", remote).text(" laddr=", local)
	line = line.int(" fd=", descriptorOf(cl)).text(" name=", cl.Name).int64(" age=", secondsSince(e, cl.Created)).int64(" idle=", secondsSince(e, cl.LastActive))
	line = line.text(" flags=", clientLetters(cl, stale)).int(" db=", cl.DB).int(" sub=", cl.Subscriptions.Len(pubsub.Channel))
	line = line.int(" psub=", cl.Subscriptions.Len(pubsub.Pattern)).int(" ssub=", cl.Subscriptions.Len(pubsub.Shard))
	line = line.int(" multi=", queued).int(" watch=", watching).int(" qbuf=", cl.Pending())
	line = line.int(" qbuf-free=0 argv-mem=0 multi-mem=", cl.Queued().Size()).int(" rbs=0 rbp=0 obl=0 oll=0 omem=", cl.Buffered())
	line = line.int(" omem-shared=", cl.Lent()).int(" omem-unshared=", cl.Buffered()-cl.Lent()).int(" tot-mem=", memory.OfClient(cl))
	line = line.text(" events=", events).text(" cmd=", command).text(" user=", cl.User().Name()).int64(" redir=", cl.Tracking.RedirectID())
	line = line.int(" resp=", protocol).text(" lib-name=", cl.LibName).text(" lib-ver=", cl.LibVersion)
	line = line.int64(" io-thread=0 tot-net-in=", cl.Received.Load()).int64(" tot-net-out=", cl.Sent).int64(" tot-cmds=", cl.Commands)
	return line.int64(" read-events=", cl.Batches).int64(" avg-pipeline-len-sum=", cl.Batched).int64(" avg-pipeline-len-cnt=", cl.Batches)
}

// A clientLine is a line of CLIENT LIST, as far as it has been written.
type clientLine []byte

func (l clientLine) text(label, value string) clientLine {
	return append(append(l, label...), value...)
}

func (l clientLine) int64(label string, n int64) clientLine {
	return strconv.AppendInt(append(l, label...), n, 10)
}

func (l clientLine) int(label string, n int) clientLine { return l.int64(label, int64(n)) }

func clientLetters(cl *engine.Client, stale bool) string {
	has := func(flag engine.ClientFlags) bool { return cl.Flags&flag != 0 }
	letters := chosen(
		choice{"O", has(engine.Monitoring)},
		choice{"S", has(engine.Replica)},
		choice{"M", has(engine.Authoritative)},
		choice{"P", has(engine.Subscribed)},
		choice{"x", has(engine.InMulti)},
		choice{"b", cl.Blocked() || cl.Postponed()},
		choice{"t", cl.Tracking.On},
		choice{"R", cl.Tracking.Broken},
		choice{"B", cl.Tracking.Broadcast},
		choice{"d", stale},
		choice{"c", has(engine.Closing)},
		choice{"U", socketPathOf(cl) != ""},
		choice{"r", has(engine.ReadOnly)},
		choice{"e", has(engine.NoEvict)},
		choice{"T", has(engine.NoTouch)},
	)
	return cmp.Or(strings.Join(letters, ""), "N")
}

// socketPathOf returns the path that a client connected to, or "" unless it is on the Unix socket.
func socketPathOf(cl *engine.Client) string {
	remote, _ := addressesOf(cl)
	if path, portless := strings.CutSuffix(remote, ":0"); portless && cl.Flags&engine.Hidden == 0 {
		return path
	}
	return ""
}
