package connection

import (
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/glob"
	"github.com/understudy-db/understudy/server/internal/pubsub"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const subscribing = spec.PubSub | spec.NoScript | spec.Loading | spec.Stale | engine.WhileSubscribed

var pubsubCommands = engine.Family{Group: "pubsub", Commands: []engine.Command{
	{Name: "subscribe", Arity: -2, Flags: spec.Sentinel | spec.DenyOOM | engine.Quick | subscribing, Since: 2_00_00, Run: subscribe(pubsub.Channel),
		Syntax: "channel...", Summary: "Listens to channels."},
	{Name: "psubscribe", Arity: -2, Flags: spec.Sentinel | spec.DenyOOM | engine.Quick | subscribing, Since: 2_00_00, Run: subscribe(pubsub.Pattern),
		Syntax: "pattern:pattern...", Summary: "Listens to every channel that matches a pattern."},
	{Name: "ssubscribe", Arity: -2, Flags: spec.DenyOOM | engine.Quick | subscribing, Keys: spec.KeyRange(1, -1, spec.NotKey), Since: 7_00_00, Run: subscribe(pubsub.Shard),
		Syntax: "shardchannel...", Summary: "Listens to shard channels."},
	{Name: "unsubscribe", Arity: -1, Flags: spec.Sentinel | subscribing, Since: 2_00_00, Run: unsubscribe(pubsub.Channel),
		Syntax: "[channel...]", Summary: "Stops listening to these channels, or to all."},
	{Name: "punsubscribe", Arity: -1, Flags: spec.Sentinel | subscribing, Since: 2_00_00, Run: unsubscribe(pubsub.Pattern),
		Syntax: "[pattern:pattern...]", Summary: "Stops listening to these patterns, or to all."},
	{Name: "sunsubscribe", Arity: -1, Flags: subscribing, Keys: spec.KeyRange(1, -1, spec.NotKey), Since: 7_00_00, Run: unsubscribe(pubsub.Shard),
		Syntax: "[shardchannel...]", Summary: "Stops listening to these shard channels, or to all."},
	{Name: "publish", Arity: 3, Flags: spec.Sentinel | spec.PubSub | spec.Loading | spec.Stale | spec.Fast | spec.MayReplicate, Since: 2_00_00, Run: publish(pubsub.Channel),
		Syntax: "channel message", Summary: "Sends a message to a channel, and counts its receivers."},
	{Name: "spublish", Arity: 3, Flags: spec.PubSub | spec.Loading | spec.Stale | spec.Fast | spec.MayReplicate, Keys: spec.KeyAt(1, spec.NotKey), Since: 7_00_00, Run: publish(pubsub.Shard),
		Syntax: "shardchannel message", Summary: "Sends a message to a shard channel, and counts its receivers."},
	{Name: "pubsub", Arity: -2, Since: 2_08_00,
		Summary: "Inspects subscriptions.", Subcommands: []engine.Command{
			{Name: "channels", Arity: -2, Flags: spec.PubSub | spec.Loading | spec.Stale, Since: 2_08_00, Run: pubsubChannels(pubsub.Channel),
				Syntax: "[pattern:pattern]", Summary: "Lists the channels that have subscribers."},
			{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 6_02_00, Run: handler.Help,
				Summary: "Lists these subcommands."},
			{Name: "numpat", Arity: 2, Flags: spec.PubSub | spec.Loading | spec.Stale, Since: 2_08_00, Run: pubsubNumpat,
				Summary: "Counts the patterns that have subscribers."},
			{Name: "numsub", Arity: -2, Flags: spec.PubSub | spec.Loading | spec.Stale, Since: 2_08_00, Run: pubsubNumsub(pubsub.Channel),
				Syntax: "[channel...]", Summary: "Counts the subscribers of each channel."},
			{Name: "shardchannels", Arity: -2, Flags: spec.PubSub | spec.Loading | spec.Stale, Since: 7_00_00, Run: pubsubChannels(pubsub.Shard),
				Syntax: "[pattern:pattern]", Summary: "Lists the shard channels that have subscribers."},
			{Name: "shardnumsub", Arity: -2, Flags: spec.PubSub | spec.Loading | spec.Stale, Since: 7_00_00, Run: pubsubNumsub(pubsub.Shard),
				Syntax: "[shardchannel...]", Summary: "Counts the subscribers of each shard channel."},
		}},
}}

func broker(c *call) *pubsub.Broker { return pubsub.Of(c.Engine) }

// SUBSCRIBE, PSUBSCRIBE or SSUBSCRIBE name [name ...]
func subscribe(kind pubsub.Kind) func(*call) error {
	return func(c *call) error {
		switch {
		case c.Reply.Tape != nil:
			return engine.Error("ERR a subscription needs a connection of its own: use Dial")
		case kind == pubsub.Shard && !c.CanBlock():
			return engine.Error("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client")
		}
		b := broker(c)
		for _, name := range c.Args.Rest() {
			b.Join(c.Client, kind, name)
			confirmSubscription(c, kind, name, true)
		}
		return nil
	}
}

// UNSUBSCRIBE, PUNSUBSCRIBE or SUNSUBSCRIBE [name ...]
func unsubscribe(kind pubsub.Kind) func(*call) error {
	return func(c *call) error {
		b, names := broker(c), c.Args.Rest()
		if len(names) == 0 {
			if pubsub.SubscriptionsOf(c.Client).Len(kind) == 0 {
				confirmSubscription(c, kind, nil, false)
				return nil
			}
			for topic := range pubsub.SubscriptionsOf(c.Client).Topics(kind) {
				names = append(names, topic.Name())
			}
		}
		for _, name := range names {
			b.Leave(c.Client, kind, name)
			confirmSubscription(c, kind, name, true)
		}
		return nil
	}
}

// confirmSubscription answers with a push, which CLIENT REPLY does not silence. In a transaction it is part of EXEC's reply.
func confirmSubscription(c *call, kind pubsub.Kind, name []byte, named bool) {
	w, s := c.Reply, pubsub.SubscriptionsOf(c.Client)
	if c.Origin&engine.InExec == 0 && w.Tape == nil {
		w = c.Client.Push()
	}
	w.Push(3)
	w.Text(c.Command.Name)
	w.BulkOrNull(name, named)
	if kind == pubsub.Shard {
		w.Int(s.Len(pubsub.Shard))
	} else {
		w.Int(s.Len(pubsub.Channel) + s.Len(pubsub.Pattern))
	}
}

// PUBLISH or SPUBLISH channel message
func publish(kind pubsub.Kind) func(*call) error {
	return func(c *call) error {
		if c.Engine.Served.Sentinel {
			return engine.Error("ERR Only HELLO messages are accepted by Sentinel instances.")
		}
		handler.PropagateToReplicas(c)
		b := pubsub.Peek(c.Engine)
		if b == nil {
			return c.Reply.Int(0)
		}
		return c.Reply.Int(b.Publish(kind, c.Args.Bytes(), c.Args.Bytes()))
	}
}

// PUBSUB CHANNELS or SHARDCHANNELS [pattern]
func pubsubChannels(kind pubsub.Kind) func(*call) error {
	return func(c *call) error {
		pattern := c.Args.Rest()
		if len(pattern) > 1 {
			return c.SubcommandError()
		}
		mark, n := c.Reply.Mark(), 0
		for topic := range broker(c).Topics(kind) {
			if len(pattern) == 0 || glob.Match(pattern[0], topic.Name()) {
				c.Reply.Bulk(topic.Name())
				n++
			}
		}
		return c.Reply.Enclose(mark, (*resp.Writer).Array, n)
	}
}

// PUBSUB NUMSUB or SHARDNUMSUB [channel ...]
func pubsubNumsub(kind pubsub.Kind) func(*call) error {
	return func(c *call) error {
		c.Reply.Array(2 * c.Args.Len())
		for _, name := range c.Args.Rest() {
			n := 0
			if topic := broker(c).Find(kind, name); topic != nil {
				n = topic.Len()
			}
			c.Reply.Bulk(name)
			c.Reply.Int(n)
		}
		return nil
	}
}

// PUBSUB NUMPAT
func pubsubNumpat(c *call) error { return c.Reply.Int(broker(c).Len(pubsub.Pattern)) }
