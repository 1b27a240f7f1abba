package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/memory"
	"github.com/understudy-db/understudy/server/internal/pubsub"
)

// CLIENT INFO
func clientInfo(c *call) error {
	return c.Reply.Verbatim("txt", append(describeClient(nil, c.Client), '\n'))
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
	// A client owns no descriptor, so fd is only a number that tells it from the others.
	dst = fmt.Appendf(dst, "id=%d addr=%s laddr=%s fd=%d name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d ssub=%d multi=%d watch=%d",
		cl.ID, remote, local, cl.ID, cl.Name, secondsSince(e, cl.Created), secondsSince(e, cl.LastActive),
		clientLetters(cl, stale), cl.DB,
		cl.Subscriptions.Len(pubsub.Channel), cl.Subscriptions.Len(pubsub.Pattern), cl.Subscriptions.Len(pubsub.Shard), queued, watching)
	dst = fmt.Appendf(dst, " qbuf=%d qbuf-free=0 argv-mem=0 multi-mem=%d rbs=0 rbp=0 obl=0 oll=0 omem=%d omem-shared=0 omem-unshared=%[3]d tot-mem=%d",
		cl.Pending(), cl.Queued().Size(), cl.Buffered(), memory.OfClient(cl))
	dst = fmt.Appendf(dst, " events=%s cmd=%s user=%s redir=%d resp=%d lib-name=%s lib-ver=%s io-thread=0",
		events, command, cl.User().Name(), cl.Tracking.RedirectID(), protocol, cl.LibName, cl.LibVersion)
	return fmt.Appendf(dst, " tot-net-in=%d tot-net-out=%d tot-cmds=%d read-events=%d avg-pipeline-len-sum=%d avg-pipeline-len-cnt=%[4]d",
		cl.Received.Load(), cl.Sent, cl.Commands, cl.Batches, cl.Batched)
}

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
