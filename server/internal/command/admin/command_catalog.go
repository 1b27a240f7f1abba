package admin

import (
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A catalog keeps what COMMAND has said of a server's commands, which are settled before its first client.
type catalog struct {
	served      []*engine.Command // without subcommands
	infos, docs descriptions
}

var catalogLocal = engine.NewLocal[catalog]()

// Init finds the commands that the server has.
func (k *catalog) Init(e *engine.Engine) {
	k.served = handler.ServedCommands(e, func(cmd *engine.Command) bool { return cmd.Parent == nil })
}

func catalogOf(c *call) *catalog { return catalogLocal.Of(c.Engine) }

// descriptions are encoded replies, in RESP2 and then in RESP3, by command ID.
type descriptions [][2][]byte

// reply writes what describe does for a command, and runs it only the first time.
func (d *descriptions) reply(c *call, cmd *engine.Command, describe func(*call, *engine.Command) error) error {
	w, protocol := c.Reply, 0
	if w.Overflowed {
		return engine.ErrTooLarge
	} else if w.Tape != nil {
		return describe(c, cmd)
	} else if w.RESP3 {
		protocol = 1
	}
	if *d == nil {
		*d = make(descriptions, len(c.Engine.Commands.All))
	}
	known := &(*d)[cmd.ID][protocol]
	if *known == nil {
		draft := resp.Writer{RESP3: w.RESP3, Buffer: make([]byte, 0, 512)}
		c.Reply = &draft
		err := describe(c, cmd)
		if c.Reply = w; err != nil {
			return err
		}
		*known = draft.Buffer
	}
	w.Encoded(*known)
	return nil
}
