package control

import (
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// FollowShuffle applies the shuffle setting, now and whenever it changes.
func FollowShuffle(e *engine.Engine) {
	engine.SetHook(&e.Hooks.Reconfigured, "shuffle", func() {
		if e.Config.Shuffle {
			engine.SetHook(&e.Hooks.Ran, "shuffle", shuffle)
		} else {
			engine.UnsetHook(&e.Hooks.Ran, "shuffle")
		}
	})
}

// shuffle scrambles a reply whose order Redis does not promise. Most rows say so in their tips; the rest are named here.
func shuffle(c *engine.Call, err error) {
	if err != nil || c.Blocked {
		return
	}
	args, width := c.Args.All(), 1
	switch c.Command.FullName {
	case "command|info", "command|docs":
		// They answer in the order of their arguments.
	case "hgetall", "config|get":
		c.ShuffleReply(0, 2)
	case "hscan", "zscan":
		width = 2
		for i := 3; i < len(args) && width == 2; i += 2 {
			if engine.EqualFold(args[i], "NOVALUES") {
				width = 1
			}
		}
		c.ShuffleReply(2, width)
	case "scan", "sscan":
		c.ShuffleReply(2, 1)
	case "hrandfield", "zrandmember":
		if len(args) == 4 && !c.Reply.RESP3 {
			width = 2
		}
		c.ShuffleReply(0, width)
	case "spop", "srandmember", "pubsub|channels", "pubsub|shardchannels":
		c.ShuffleReply(0, 1)
	default:
		if strings.Contains(c.Command.Tips, "nondeterministic_output_order") {
			c.ShuffleReply(0, 1)
		}
	}
}
