package replication

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/tidwall/redcon"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
	"github.com/understudy-db/understudy/server/internal/storage"
)

// errBadStream ends a connection whose stream could be followed only by getting the data wrong.
var errBadStream = errors.New("its stream cannot be applied")

// follow applies the stream until it fails. A transaction is applied once it is whole, so
// the offset is always between atomic units, and a broken link resumes from there.
func (c *connection) follow() error {
	// The primary has accepted each request, and memory follows only the bytes that arrive.
	limits := resp.Limits{Bulk: math.MaxInt64 / 4, Query: math.MaxInt64 / 4}
	var reader resp.Reader
	var transaction resp.Queue
	c.acking.Go(c.acknowledge)
	for {
		if _, err := c.in.Peek(1); err != nil {
			return err
		}
		in, _ := c.in.Peek(c.in.Buffered())
		reader.Push(in)
		for {
			batch, err := reader.Next(limits)
			if err != nil {
				return fmt.Errorf("%w: %w", errBadStream, err)
			}
			if len(batch) == 0 {
				break
			}
			for len(batch) > 0 && err == nil {
				err = c.link.step(c.ctx, func() (err error) {
					batch, err = c.applyBatch(batch, &transaction)
					return err
				})
			}
			if err != nil {
				return err
			}
		}
		_, _ = c.in.Discard(len(in)) // they are buffered
	}
}

// applyBatch needs the lock, and returns what it has left for another hold of it.
func (c *connection) applyBatch(batch [][][]byte, transaction *resp.Queue) ([][][]byte, error) {
	n, cl := c.link.node, c.link.client
	cl.LastActive = n.e.Clock.Uptime()
	for i, args := range batch {
		var err error
		if transaction.Len() == 0 && !engine.EqualFold(args[0], "MULTI") {
			err = c.apply(args)
		} else if transaction.Push(args); !engine.EqualFold(args[0], "EXEC") {
			continue
		}
		for ; transaction.Len() > 0 && err == nil; transaction.Pop() {
			err = c.apply(transaction.Front())
		}
		if err != nil {
			n.encoded = nil
			n.Forget() // part of a transaction may have been applied
			return nil, err
		}
		cl.Received.Add(int64(len(n.encoded)))
		n.db = cl.DB
		// Waiters and the append-only file must see each unit by itself.
		if n.feed(); n.e.Waiters().Len() > 0 || len(n.e.Hooks.Propagate) > 0 {
			return batch[i+1:], nil
		}
	}
	return nil, nil
}

// apply needs the lock. A primary has a say in the data and in nothing else, so it cannot use CONFIG, say.
func (c *connection) apply(args [][]byte) error {
	n, e, cl := c.link.node, c.link.node.e, c.link.client
	n.encoded = redcon.AppendArray(n.encoded, len(args))
	for _, arg := range args {
		n.encoded = redcon.AppendBulk(n.encoded, arg)
	}
	cmd := e.Served.LookupPropagated(args[0]).For(args)
	var err error
	switch {
	case cmd == nil:
		err = errors.New("this server has no such command")
	case cmd.Name == "multi" || cmd.Name == "exec":
	case cmd.Name == "replconf":
		n.afterUnit(c.syncAndAck)
	case cmd.Name == "select":
		if err := cl.Apply(args); err != nil {
			return fmt.Errorf("%w: SELECT: %w", errBadStream, err)
		}
	case cmd.Name == "ping" || cmd.Flags&(spec.Write|spec.MayReplicate|engine.Obeyed) != 0 && cmd.Flags&engine.External == 0:
		err = cl.Apply(args)
	default:
		err = errors.New("it changes no data")
	}
	if cl.LastCommand = cmd; err != nil {
		e.Stats.UnexpectedErrors++
		e.Log.Warningf("== CRITICAL == The command %.64q from the master was not applied: %v", args[0], err)
	}
	return nil
}

// syncAndAck needs the lock. It answers a primary that asks how far we are, and again once that is on disk.
func (c *connection) syncAndAck() {
	l, e := c.link, c.link.node.e
	c.ackNow.raise()
	if offset := l.node.offset; e.Config.AppendOnly && l.client != nil {
		storage.Of(e).AwaitSync(l.client, func() {
			if c.ctx.Err() == nil {
				l.synced = max(l.synced, offset)
				c.ackNow.raise()
			}
		})
	}
}

// acknowledge tells the primary our offset now, at every tick, and when it asks.
func (c *connection) acknowledge() {
	defer c.cancel()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for c.ack() == nil {
		select {
		case <-ticker.C:
		case <-c.ackNow:
		case <-c.ctx.Done():
			return
		}
	}
}

func (c *connection) ack() error {
	l, e := c.link, c.link.node.e
	var applied, synced int64
	err := l.do(func() error {
		if applied = l.node.offset; storage.Of(e).Synced(e.System(0)) {
			l.synced = applied
		}
		synced = l.synced
		return nil
	})
	switch {
	case err != nil:
		return err
	case c.neighbour != nil:
		primary := c.neighbour.Node
		primary.e.Do(func() { primary.Ack(c.seat, applied, synced) })
		return nil
	case synced < 0:
		return c.send("REPLCONF", "ACK", strconv.FormatInt(applied, 10))
	}
	return c.send("REPLCONF", "ACK", strconv.FormatInt(applied, 10), "FACK", strconv.FormatInt(synced, 10))
}
