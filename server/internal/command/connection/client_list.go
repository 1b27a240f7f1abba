package connection

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/clientinfo"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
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
	for _, flag := range [...]engine.ClientFlags{engine.MustObey, engine.Replica, engine.Subscribed} {
		if cl.Flags&flag != 0 {
			return clientType(flag)
		}
	}
	return 0
}

func takeClientType(args *engine.Args) clientType {
	name := handler.CString(args.Bytes())
	switch strings.ToLower(string(name)) {
	case "master":
		return clientType(engine.MustObey)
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

// describeClient appends a client's line of CLIENT LIST, without the line end.
func describeClient(dst []byte, cl *engine.Client) []byte {
	return clientinfo.Append(dst, cl, acl.UserOf(cl).Name())
}
