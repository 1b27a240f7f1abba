package timeseries

import (
	"bytes"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/number"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const (
	policySyntax   = "<BLOCK|FIRST|LAST|MIN|MAX|SUM>"
	encodingSyntax = "[ENCODING=encoding<COMPRESSED|UNCOMPRESSED>] "
	optionsSyntax  = "[RETENTION=milliseconds:int] [CHUNK_SIZE=size:int] [DUPLICATE_POLICY=policy" + policySyntax + "] " +
		"[IGNORE=ignore(max-time-diff:int max-value-diff:float)] [LABELS=labels(label value)...]"
)

var createCommands = []engine.Command{
	{Name: "ts.create", Arity: -2, Flags: spec.Write | spec.DenyOOM, ACL: spec.ACLWrite | spec.ACLFast, Keys: spec.KeyAt(1, spec.RW|spec.Insert).Noted(""), Run: create,
		Syntax: "key " + encodingSyntax + optionsSyntax, Summary: "Makes an empty time series."},
	{Name: "ts.alter", Arity: -2, Flags: spec.Write | spec.DenyOOM, ACL: spec.ACLWrite, Keys: spec.KeyAt(1, spec.RW).Noted(""), Run: alter,
		Syntax: "key " + optionsSyntax, Summary: "Changes the options or labels of a time series."},
}

// TS.CREATE key [option ...]
func create(c *call) error {
	key, options := c.Args.Key(), defaultOptions(c.Config)
	labels, err := request(c.Args.All()).options(&options)
	if err != nil {
		return err
	}
	var entry keyspace.Entry
	if c.Find(&entry, key, engine.ToWrite); entry.Found() {
		return refuse(c, key, engine.Error("ERR TSDB: key already exists"))
	}
	entry.Edit(timeseries.Type).(*series).Init(string(key), options, labels)
	c.Changed(key, event("ts.create"))
	return c.Reply.OK()
}

// createForSample makes the series at a missing key, for a command that is about to add a sample.
func createForSample(c *call, entry *keyspace.Entry) (*series, error) {
	options := defaultOptions(c.Config)
	labels, err := request(c.Args.All()).options(&options)
	if copies := len(defaultRules(c.Config)); err == nil && copies > 0 { // each compaction repeats the name and the labels
		err = c.Reserve(copies * (len(entry.Key) + len(labels)))
	}
	if err != nil {
		return nil, err
	}
	s := entry.Edit(timeseries.Type).(*series)
	s.Init(string(entry.Key), options, labels)
	c.Changed(entry.Key, engine.Event{}.Times(0))
	s = entry.Edit(timeseries.Type).(*series)
	addDefaultRules(c, entry.Key, s)
	return s, nil
}

// TS.ALTER key [option ...]
func alter(c *call) error {
	key, r := c.Args.Key(), request(c.Args.All())
	if _, err := r.options(new(timeseries.Options)); err != nil {
		return err
	}
	s, err := edit(c, key)
	if err != nil {
		return refuse(c, key, err)
	}
	uncompressed := s.Uncompressed
	if labels, _ := r.options(&s.Options); r.find("LABELS") != absent {
		s.Labels = labels
	}
	s.Uncompressed = uncompressed
	c.Changed(key, event("ts.alter"))
	return c.Reply.OK()
}

// options overwrites those of o that the request gives, and returns its labels.
func (r request) options(o *timeseries.Options) (labels timeseries.Labels, err error) {
	if labels, err = r.labels(); err != nil {
		return "", err
	}
	if at := r.find("RETENTION"); at != absent {
		n, ok := datatypes.ParseInt(r.at(at + 1))
		if !ok {
			return "", engine.Error("ERR TSDB: Couldn't parse RETENTION")
		} else if n < 0 {
			return "", engine.Error("TSDB: Couldn't parse RETENTION")
		}
		o.Retention = uint64(n)
	}
	if at := r.find("CHUNK_SIZE"); at != absent {
		n, ok := datatypes.ParseInt(r.at(at + 1))
		if !ok {
			return "", engine.Error("ERR TSDB: Couldn't parse CHUNK_SIZE")
		} else if !isChunkSize(n) {
			return "", engine.Error("ERR " + chunkSizeRule)
		}
		o.ChunkSize = int(n)
	}
	if o.Uncompressed, err = r.encoding(); err != nil {
		return "", err
	}
	if o.Duplicates, err = r.policy("DUPLICATE_POLICY", o.Duplicates); err != nil {
		return "", err
	}
	return labels, r.ignore(o)
}

// labels reads the pairs from LABELS to the end. An odd word is left out.
func (r request) labels() (timeseries.Labels, error) {
	var room [128]byte
	labels, at := room[:0], r.find("LABELS")
	for i := at + 1; at != absent && i+1 < len(r); i += 2 {
		if len(r[i]) == 0 || len(r[i+1]) == 0 || bytes.ContainsAny(engine.Quote(r[i+1], len(r[i+1])), "(),") {
			return "", engine.Error("ERR TSDB: Couldn't parse LABELS")
		}
		labels = timeseries.AppendLabel(labels, r[i], r[i+1])
	}
	return timeseries.Labels(labels), nil
}

func (r request) encoding() (uncompressed bool, err error) {
	at := r.find("ENCODING")
	if at == absent {
		return r.find("UNCOMPRESSED") != absent, nil
	} else if at == len(r)-1 {
		return false, r.arityError()
	}
	uncompressed, ok := parseEncoding(r[at+1])
	if !ok {
		return false, engine.Error("ERR TSDB: unknown ENCODING parameter")
	}
	return uncompressed, nil
}

func (r request) ignore(o *timeseries.Options) error {
	at := r.find("IGNORE")
	if at == absent {
		return nil
	}
	time, isTime := datatypes.ParseInt(r.at(at + 1))
	value, isValue := number.ParseDouble(r.at(at + 2))
	if !isTime || !isValue {
		return engine.Error("ERR TSDB: Couldn't parse IGNORE")
	} else if time < 0 || value < 0 {
		return engine.Error("ERR TSDB: IGNORE arguments cannot be negative")
	}
	o.IgnoreTime, o.IgnoreValue = uint64(time), value
	return nil
}
