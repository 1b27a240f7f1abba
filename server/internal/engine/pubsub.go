package engine

import (
	"bytes"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/pubsub"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A Broker is the Part that holds subscriptions and delivers messages. A message is
// encoded once for each topic that it reaches, and then only copied to each subscriber.
type Broker struct {
	pubsub.Hub[*Client]
	Clients int // that have a subscription

	engine    *Engine
	frame     resp.Writer
	pushes    resp.Writer // lent to the client whose command is running
	room      [256]byte   // for pushes
	announcer pubsub.Announcer
	subkeys   [][]byte // for the next hash event
}

// Init makes the broker listen to the engine.
func (b *Broker) Init(e *Engine) {
	b.engine = e
	e.Hooks.Event.Set("pubsub", b.announce)
	e.Hooks.Cleared.Set("pubsub", func(cl *Client) {
		if cl.Subscriptions != nil {
			b.UnsubscribeAll(cl.Subscriptions)
			b.leave(cl)
		}
	})
}

// Join subscribes a client to a topic.
func (b *Broker) Join(cl *Client, kind pubsub.Kind, name []byte) {
	if cl.Subscriptions == nil {
		cl.Subscriptions = new(pubsub.Subscriptions[*Client])
		cl.Flags |= Subscribed
		b.Clients++
	}
	b.Subscribe(cl, cl.Subscriptions, kind, name)
}

// Leave unsubscribes a client from a topic, if it is subscribed.
func (b *Broker) Leave(cl *Client, kind pubsub.Kind, name []byte) {
	if s := cl.Subscriptions; s != nil {
		if b.Unsubscribe(s, kind, name); s.Len(pubsub.Channel)+s.Len(pubsub.Pattern)+s.Len(pubsub.Shard) == 0 {
			b.leave(cl)
		}
	}
}

func (b *Broker) leave(cl *Client) {
	cl.Subscriptions = nil
	cl.Flags &^= Subscribed
	b.Clients--
}

// Push is cl.Push for the client whose command is running, and spares it an allocation.
func (b *Broker) Push(cl *Client) *resp.Writer {
	if cl.pushes == nil && cl == b.engine.current && b.engine.occupant == nil {
		b.pushes = resp.Writer{Buffer: b.room[:0], Budget: cl}
		cl.pushes = &b.pushes
	}
	return cl.Push()
}

// Publish sends a message to a channel or a shard channel, and counts the deliveries.
func (b *Broker) Publish(kind pubsub.Kind, channel, message []byte) (n int) {
	if topic := b.Find(kind, channel); topic != nil {
		b.frame.Array(3)
		if kind == pubsub.Shard {
			b.frame.Text("smessage")
		} else {
			b.frame.Text("message")
		}
		n = b.deliver(topic, channel, message)
	}
	if kind == pubsub.Channel {
		for topic := range b.Matching(channel) {
			b.frame.Array(4)
			b.frame.Text("pmessage")
			b.frame.Bulk(topic.Name())
			n += b.deliver(topic, channel, message)
		}
	}
	return n
}

// deliver finishes the frame and gives it to the topic's subscribers. One that the
// frame would take past its limit is dropped before anything is copied for it.
func (b *Broker) deliver(topic *pubsub.Topic[*Client], channel, message []byte) int {
	b.frame.Bulk(channel)
	b.frame.Bulk(message)
	frame, n, limit := b.frame.Buffer, topic.Len(), b.engine.outputLimit()
	if hard := b.engine.Config.ClientOutputBufferLimit[config.ClassPubsub].Hard; hard > 0 {
		limit = int(min(hard, int64(limit)))
	}
	for cl := range topic.Subscribers() {
		w := cl.Push()
		start := len(w.Buffer)
		if start+len(frame) >= limit || !w.Fits(len(frame)) {
			w.Overflowed = true
			cl.checkOutput()
		} else if w.Buffer = append(w.Buffer, frame...); w.RESP3 {
			w.Buffer[start] = '>'
		}
	}
	if b.frame.Buffer = frame[:0]; cap(frame) > smallOutput {
		b.frame.Buffer = nil
	}
	return n
}

var eventFeeds = [...]struct {
	setting config.Events
	feed    pubsub.Feeds
}{
	{config.EventKeyspace, pubsub.Keyspace}, {config.EventKeyevent, pubsub.Keyevent},
	{config.EventSubkeyspace, pubsub.Subkeyspace}, {config.EventSubkeyevent, pubsub.Subkeyevent},
	{config.EventSubkeyspaceItem, pubsub.SubkeyspaceItem}, {config.EventSubkeyspaceEvent, pubsub.SubkeyspaceEvent},
}

func (b *Broker) announce(c *Call, key []byte, event Event) {
	e := pubsub.Event{DB: c.Index, Name: event.Name, Key: key}
	if event.Class == config.EventHash {
		e.Subkeys, b.subkeys = b.subkeys, nil
	}
	if b.Clients == 0 {
		return
	}
	var feeds pubsub.Feeds
	for _, f := range eventFeeds {
		if b.engine.Config.NotifyKeyspaceEvents&f.setting != 0 {
			feeds |= f.feed
		}
	}
	b.announcer.Announce(feeds, &e, func(channel, message []byte) { b.Publish(pubsub.Channel, channel, message) })
}

// Subkey names a field that the next hash event is about. It costs one branch unless subkey events are configured.
func (c *Call) Subkey(field []byte) {
	const feeds = config.EventSubkeyspace | config.EventSubkeyevent | config.EventSubkeyspaceItem | config.EventSubkeyspaceEvent
	if c.Engine.Config.NotifyKeyspaceEvents&feeds != 0 {
		c.addSubkey(field)
	}
}

func (c *Call) addSubkey(field []byte) {
	if b := FindPart[Broker](c.Engine); b != nil && c.Engine.Config.NotifyKeyspaceEvents&config.EventHash != 0 {
		b.subkeys = append(b.subkeys, bytes.Clone(field))
	}
}
