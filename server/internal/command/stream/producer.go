package stream

import (
	"cmp"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"
	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// idempotencyOf gives a stream's settings. One that has none yet has the server's.
func idempotencyOf(c *call, s *stream.Stream) stream.Idempotency {
	settings := s.Idempotency
	if settings.Duration == 0 {
		settings.Duration, settings.MaxSize = int64(c.Config.StreamIdmpDuration), int64(c.Config.StreamIdmpMaxsize)
	}
	return settings
}

// settleIdempotency fixes a new stream's settings, so that later changes to the server's leave it alone.
func settleIdempotency(c *call, s *stream.Stream) {
	if s.Idempotency.Duration == 0 {
		s.Idempotency = idempotencyOf(c, s)
	}
}

// digestFields names a message by its content, in 16 bytes. As in Redis, the order of the fields makes no difference.
func digestFields(fields [][]byte) []byte {
	var sum [2]uint64
	var hash xxhash.Digest
	for i := 0; i < len(fields); i += 2 {
		for half := range sum {
			// The name's length is in the seed, so that moving a byte from name to value shows.
			hash.ResetWithSeed(uint64(len(fields[i]))<<1 | uint64(half))
			_, _ = hash.Write(fields[i])
			_, _ = hash.Write(fields[i+1])
			sum[half] += hash.Sum64()
		}
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(make([]byte, 0, 16), sum[0]), sum[1])
}

// XCFGSET key [IDMP-DURATION seconds] [IDMP-MAXSIZE entries]
func xcfgset(c *call) error {
	a := &c.Args
	s, err := existingStream(streams.Edit(c, a.Key()))
	if err != nil {
		return err
	}
	if !a.More() {
		return engine.Error("ERR At least one parameter must be specified")
	}
	take := func(setting *int64, name string, most int64, unit string) {
		if *setting != 0 {
			a.Fail(engine.Errorf("ERR %s specified multiple times", name))
		}
		if *setting = a.Int64(); *setting < 1 || *setting > most {
			a.Fail(engine.Errorf("ERR %s must be between 1 and %d %s", name, most, unit))
		}
	}
	var duration, size int64
	for a.More() {
		switch {
		case a.Option("IDMP-DURATION", 1):
			take(&duration, "IDMP-DURATION", 86400, "seconds")
		case a.Option("IDMP-MAXSIZE", 1):
			take(&size, "IDMP-MAXSIZE", 10_000, "entries")
		default:
			return engine.ErrSyntax
		}
	}
	if err := a.Err(); err != nil {
		return err
	}
	settleIdempotency(c, s)
	settings := s.Idempotency
	settings.Duration, settings.MaxSize = cmp.Or(duration, settings.Duration), cmp.Or(size, settings.MaxSize)
	if settings != s.Idempotency {
		s.Idempotency = settings
		s.ForgetProducers()
		c.Dirty(1)
	}
	return c.Reply.OK()
}

// XIDMPRECORD key pid iid stream-id
func xidmprecord(c *call) error {
	key, producer, message, id := c.Args.Key(), c.Args.Bytes(), c.Args.Bytes(), takeStreamID(&c.Args)
	switch err := c.Args.Err(); {
	case err != nil:
		return err
	case len(producer) == 0:
		return engine.Error("ERR producer ID must be non-empty")
	case len(message) == 0:
		return engine.Error("ERR idempotent ID must be non-empty")
	}
	s, err := existingStream(streams.Edit(c, key))
	if err != nil {
		return err
	}
	if _, found := s.Get(id); !found {
		return engine.Error("ERR No such message in stream")
	}
	if known, seen := s.Recall(producer, message, c.Calendar()); !seen {
		settleIdempotency(c, s)
		if c.Client.Flags&engine.MustObey != 0 && !c.Engine.IsReplica { // a restart opens no window again
			s.Remember(producer, message, id, c.Calendar())
		} else {
			s.RememberAwhile(producer, message, id, c.Calendar())
		}
		s.Idempotency.Added++
		c.Dirty(1)
	} else if known != id {
		return engine.Error("ERR IID already exists for this producer with a different stream ID")
	}
	return c.Reply.OK()
}
