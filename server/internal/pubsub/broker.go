package pubsub

import (
	"bytes"
	"math"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A Broker holds a server's subscriptions and delivers messages. A message is
// encoded once for each topic that it reaches, and then only copied to each subscriber.
type Broker struct {
	Hub
	Clients int // that have a subscription

	engine    *engine.Engine
	frame     resp.Writer
	announcer Announcer
	subkeys   [][]byte // for the next hash event
}

const keptFrame = 64 << 10

var (
	brokers       = engine.NewLocal[Broker]()
	subscriptions = engine.NewClientLocal[Subscriptions]()
)

// Of returns an engine's Broker.
func Of(e *engine.Engine) *Broker { return brokers.Of(e) }

// Peek is Of, but returns nil if nothing has needed one yet.
func Peek(e *engine.Engine) *Broker { return brokers.Peek(e) }

// SubscriptionsOf returns a client's subscriptions, or nil if it has none.
func SubscriptionsOf(cl *engine.Client) *Subscriptions { return subscriptions.Peek(cl) }

// Init makes the broker listen to the engine.
func (b *Broker) Init(e *engine.Engine) {
	b.engine, e.Notifier = e, b.announce
	engine.SetHook(&e.Hooks.Cleared, "pubsub", func(cl *engine.Client) {
		if s := SubscriptionsOf(cl); s != nil {
			b.UnsubscribeAll(s)
			b.leave(cl)
		}
	})
}

// Join subscribes a client to a topic.
func (b *Broker) Join(cl *engine.Client, kind Kind, name []byte) {
	if SubscriptionsOf(cl) == nil {
		cl.Flags |= engine.Subscribed
		b.Clients++
	}
	b.Subscribe(cl, subscriptions.Of(cl), kind, name)
}

// Leave unsubscribes a client from a topic, if it is subscribed.
func (b *Broker) Leave(cl *engine.Client, kind Kind, name []byte) {
	if s := SubscriptionsOf(cl); s != nil {
		if b.Unsubscribe(s, kind, name); s.Len(Channel)+s.Len(Pattern)+s.Len(Shard) == 0 {
			b.leave(cl)
		}
	}
}

func (b *Broker) leave(cl *engine.Client) {
	subscriptions.Drop(cl)
	cl.Flags &^= engine.Subscribed
	b.Clients--
}

// Publish sends a message to a channel or a shard channel, and counts the deliveries.
func (b *Broker) Publish(kind Kind, channel, message []byte) int {
	return b.PublishTo(nil, kind, channel, message)
}

// PublishTo is Publish for the subscribers that a function picks, or for nil all. It counts the others too.
func (b *Broker) PublishTo(picks func(*engine.Client) bool, kind Kind, channel, message []byte) (n int) {
	if topic := b.Find(kind, channel); topic != nil {
		b.frame.Array(3)
		if kind == Shard {
			b.frame.Text("smessage")
		} else {
			b.frame.Text("message")
		}
		n = b.deliver(topic, picks, channel, message)
	}
	if kind == Channel {
		for topic := range b.Matching(channel) {
			b.frame.Array(4)
			b.frame.Text("pmessage")
			b.frame.Bulk(topic.Name())
			n += b.deliver(topic, picks, channel, message)
		}
	}
	return n
}

// deliver finishes the frame and gives it to the topic's subscribers.
func (b *Broker) deliver(topic *Topic, picks func(*engine.Client) bool, channel, message []byte) int {
	b.frame.Bulk(channel)
	b.frame.Bulk(message)
	frame, n, limit := b.frame.Buffer, topic.Len(), math.MaxInt
	if hard := b.engine.Config.ClientOutputBufferLimit[config.ClassPubsub].Hard; hard > 0 {
		limit = int(min(hard, math.MaxInt))
	}
	for cl := range topic.Subscribers() {
		if picks == nil || picks(cl) {
			cl.Delivered(channel, message)
			cl.PushEncoded(frame, limit)
		}
	}
	if b.frame.Buffer = frame[:0]; cap(frame) > keptFrame {
		b.frame.Buffer = nil
	}
	return n
}

var eventFeeds = [...]struct {
	setting config.Events
	feed    Feeds
}{
	{config.EventKeyspace, Keyspace}, {config.EventKeyevent, Keyevent},
	{config.EventSubkeyspace, Subkeyspace}, {config.EventSubkeyevent, Subkeyevent},
	{config.EventSubkeyspaceItem, SubkeyspaceItem}, {config.EventSubkeyspaceEvent, SubkeyspaceEvent},
}

func (b *Broker) announce(c *engine.Call, key []byte, event engine.Event) {
	e := Event{DB: c.Index, Name: event.Name, Key: key}
	if event.Class == config.EventHash {
		e.Subkeys, b.subkeys = b.subkeys, nil
	}
	if b.Clients == 0 {
		return
	}
	var feeds Feeds
	for _, f := range eventFeeds {
		if b.engine.Config.NotifyKeyspaceEvents&f.setting != 0 {
			feeds |= f.feed
		}
	}
	b.announcer.Announce(feeds, &e, func(channel, message []byte) { b.Publish(Channel, channel, message) })
}

// Subkey names a field that the next hash event is about. It costs one branch unless subkey events are configured.
func Subkey(c *engine.Call, field []byte) {
	const feeds = config.EventSubkeyspace | config.EventSubkeyevent | config.EventSubkeyspaceItem | config.EventSubkeyspaceEvent
	if c.Config.NotifyKeyspaceEvents&feeds != 0 {
		addSubkey(c, field)
	}
}

func addSubkey(c *engine.Call, field []byte) {
	if b := Peek(c.Engine); b != nil && c.Engine.Notifier != nil && c.Config.NotifyKeyspaceEvents&config.EventHash != 0 {
		b.subkeys = append(b.subkeys, bytes.Clone(field))
	}
}
