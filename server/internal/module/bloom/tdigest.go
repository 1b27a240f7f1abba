package bloom

import (
	"bytes"
	"cmp"
	"errors"
	"math"

	"github.com/understudy-db/understudy/datatypes/tdigest"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var digestCommands = engine.Family{Group: "tdigest", Category: "tdigest", Commands: []engine.Command{
	{Name: "tdigest.create", Arity: -2, Flags: writes, ACL: aclWriteFast, Keys: writtenKey, Since: 2_04_00, Run: tdigestCreate,
		Syntax: "key [COMPRESSION=compression:int]", Summary: "Makes an empty t-digest."},
	{Name: "tdigest.reset", Arity: 2, Flags: writes, ACL: aclWriteFast, Keys: writtenKey, Since: 2_04_00, Run: tdigestReset,
		Syntax: "key", Summary: "Empties a t-digest."},
	{Name: "tdigest.add", Arity: -3, Flags: writes | engine.Quick, ACL: aclWrite, Keys: writtenKey, Since: 2_04_00, Run: tdigestAdd,
		Syntax: "key value:float...", Summary: "Records observations in a t-digest."},
	{Name: "tdigest.merge", Arity: -4, Flags: writes, ACL: aclWrite, Keys: writtenKey.And(spec.KeyCount(2, spec.RO)), Since: 2_04_00, Run: tdigestMerge,
		Syntax: "destination-key:key numkeys:int source-key:key1... [COMPRESSION=compression:int] [OVERRIDE]", Summary: "Pools the observations of t-digests."},
	{Name: "tdigest.info", Arity: 2, Flags: reads | engine.Quick, ACL: aclReadFast, Keys: readKey, Since: 2_04_00, Run: tdigestInfo,
		Syntax: "key", Summary: "Gives a t-digest's figures."},
	{Name: "tdigest.min", Arity: 2, Flags: reads | engine.Quick, ACL: aclReadFast, Keys: readKey, Since: 2_04_00, Run: handler.RunWith(tdigestExtreme, fromLeast),
		Syntax: "key", Summary: "Gives a t-digest's least observation."},
	{Name: "tdigest.max", Arity: 2, Flags: reads | engine.Quick, ACL: aclReadFast, Keys: readKey, Since: 2_04_00, Run: handler.RunWith(tdigestExtreme, fromGreatest),
		Syntax: "key", Summary: "Gives a t-digest's greatest observation."},
	{Name: "tdigest.quantile", Arity: -3, Flags: reads | engine.Quick | engine.Obeyed, ACL: aclReadFast, Keys: readKey, Since: 2_04_00, Run: tdigestQuantile,
		Syntax: "key quantile:float...", Summary: "Estimates the values below which given fractions of the observations lie."},
	{Name: "tdigest.cdf", Arity: -3, Flags: reads | engine.Quick, ACL: aclReadFast, Keys: readKey, Since: 2_04_00, Run: tdigestCDF,
		Syntax: "key value:float...", Summary: "Estimates the fractions of the observations that lie below given values."},
	{Name: "tdigest.trimmed_mean", Arity: 4, Flags: reads | engine.Quick, ACL: aclRead, Keys: readKey, Since: 2_04_00, Run: tdigestTrimmedMean,
		Syntax: "key low_cut_quantile:float high_cut_quantile:float", Summary: "Estimates the mean of the observations between two quantiles."},
	{Name: "tdigest.rank", Arity: -3, Flags: reads | engine.Quick, ACL: aclReadFast, Keys: readKey, Since: 2_04_00, Run: handler.RunWith(tdigestRank, fromLeast),
		Syntax: "key value:float...", Summary: "Estimates how many observations lie below given values."},
	{Name: "tdigest.revrank", Arity: -3, Flags: reads | engine.Quick, ACL: aclReadFast, Keys: readKey, Since: 2_04_00, Run: handler.RunWith(tdigestRank, fromGreatest),
		Syntax: "key value:float...", Summary: "Estimates how many observations lie above given values."},
	{Name: "tdigest.byrank", Arity: -3, Flags: reads | engine.Quick, ACL: aclReadFast, Keys: readKey, Since: 2_04_00, Run: handler.RunWith(tdigestByRank, fromLeast),
		Syntax: "key rank:int...", Summary: "Estimates the observations at given ranks from the least."},
	{Name: "tdigest.byrevrank", Arity: -3, Flags: reads | engine.Quick, ACL: aclReadFast, Keys: readKey, Since: 2_04_00, Run: handler.RunWith(tdigestByRank, fromGreatest),
		Syntax: "key reverse_rank:int...", Summary: "Estimates the observations at given ranks from the greatest."},
}}

const (
	errKeyword        engine.Error = "ERR T-Digest: wrong keyword"
	errDigestOverflow engine.Error = "ERR T-Digest: overflow detected"
)

func takeCompression(c *call) int64 {
	return takeInt(c, 1, math.MaxInt64, "ERR T-Digest: error parsing compression parameter", "ERR T-Digest: compression parameter needs to be a positive integer")
}

// TDIGEST.CREATE key [COMPRESSION compression]
func tdigestCreate(c *call) error {
	if n := c.Args.Len(); n != 1 && n != 3 {
		return c.ArityError()
	}
	key, compression := c.Args.Key(), int64(100)
	c.Args.Fail(digests.vacant(c, key, "ERR T-Digest: key already exists", engine.ErrWrongType))
	if seekOption(c, "COMPRESSION", 2) {
		compression = takeCompression(c)
	} else if c.Args.More() {
		c.Args.Fail(errKeyword)
	}
	if compression > tdigest.MaxCompression {
		c.Args.Fail(engine.Error("ERR T-Digest: allocation failed"))
	}
	if err := c.Args.Err(); err != nil {
		return refuse(c, key, err)
	}
	return createOK(c, key, tdigest.New(compression))
}

// TDIGEST.RESET key
func tdigestReset(c *call) error {
	key := c.Args.Key()
	d, err := digests.edit(c, key)
	if err != nil {
		return refuse(c, key, err)
	}
	d.Reset()
	changed(c, key)
	return c.Reply.OK()
}

// TDIGEST.ADD key value [value ...]
func tdigestAdd(c *call) error {
	key := c.Args.Key()
	d, err := digests.edit(c, key)
	c.Args.Fail(err)
	values := make([]float64, 0, fewArguments)
	for c.Args.More() {
		x := c.Args.FloatOr("ERR T-Digest: error parsing val parameter")
		if values = append(values, x); math.IsInf(x, 0) {
			c.Args.Fail(engine.Error("ERR T-Digest: val parameter needs to be a finite number"))
		}
	}
	if err := c.Args.Err(); err != nil {
		return refuse(c, key, err)
	}
	if d.Unlogged {
		// A read has compressed it, which decides how these observations are grouped. So others must do that first too.
		c.AlsoPropagate([]byte("TDIGEST.QUANTILE")).Bytes(key).Int(0)
		d.Unlogged = false
	}
	for i := 0; i < len(values) && err == nil; i++ {
		err = d.Add(values[i], 1)
	}
	if changed(c, key); err != nil {
		return errDigestOverflow
	}
	return c.Reply.OK()
}

// compressed returns d, the digest at key, with its observations merged. As in Redis the key stays so, which
// TDIGEST.INFO shows, although that counts as no change. A snapshot keeps the digest that it had.
func compressed(c *call, key []byte, d *tdigest.Digest) *tdigest.Digest {
	if d.Compressed() {
		return d
	}
	var e keyspace.Entry
	c.DB.Find(&e, key)
	d = e.Edit(tdigest.Type).(*tdigest.Digest)
	d.Compress()
	d.Unlogged = true
	return d
}

// TDIGEST.MERGE destination numkeys source [source ...] [COMPRESSION compression] [OVERRIDE]
func tdigestMerge(c *call) error {
	key := c.Args.Key()
	old, err := digests.read(c, key)
	if errors.Is(err, engine.ErrWrongType) {
		return err
	}
	keys, compression, override := takeMergeArguments(c)
	if err := c.Args.Err(); err != nil {
		return err
	}
	sources := make([]source, 0, fewArguments)
	if old != nil && !override {
		sources, compression = append(sources, source{key, old}), cmp.Or(compression, old.Compression)
	}
	var greatest int64
	for _, name := range keys {
		d, failed := old, err
		if !bytes.Equal(name, key) {
			d, failed = digests.read(c, name)
		}
		if failed != nil {
			return failed
		}
		sources, greatest = append(sources, source{name, d}), max(greatest, d.Compression)
	}
	merged, err := mergeDigests(c, sources, cmp.Or(compression, greatest))
	if err != nil {
		return err
	}
	return createOK(c, key, merged)
}

// A source is a digest and its key.
type source struct {
	key    []byte
	digest *tdigest.Digest
}

func mergeDigests(c *call, sources []source, compression int64) (*tdigest.Digest, error) {
	const errMemory engine.Error = "ERR T-Digest: allocation of destination digest failed"
	if compression > tdigest.MaxCompression {
		return nil, errMemory
	}
	merged, centroids := tdigest.New(compression), 0
	for i, s := range sources {
		sources[i].digest = compressed(c, s.key, s.digest)
		centroids = min(centroids+sources[i].digest.Len(), merged.Capacity())
	}
	if c.Reserve(centroids*tdigest.CentroidSize) != nil {
		return nil, errMemory
	}
	merged.MakeRoom(centroids)
	for _, s := range sources {
		if merged.Merge(s.digest) != nil {
			return nil, errDigestOverflow
		}
	}
	return merged, nil
}

// takeMergeArguments gives a compression of 0 if there is none.
func takeMergeArguments(c *call) (keys [][]byte, compression int64, override bool) {
	n := takeInt(c, 1, math.MaxInt64, "ERR T-Digest: error parsing numkeys", "ERR T-Digest: numkeys needs to be a positive integer")
	if n > int64(c.Args.Len()) {
		c.Args.Fail(c.ArityError())
	}
	if keys = c.Args.Take(int(n)); !c.Args.More() {
		return keys, 0, false
	}
	options := c.Args.Pos()
	override = place(c, "OVERRIDE", options) >= 0
	if seekOption(c, "COMPRESSION", options) {
		needMore(c)
		compression = takeCompression(c)
	} else if !override {
		c.Args.Fail(errKeyword)
	}
	return keys, compression, override
}

// TDIGEST.INFO key
func tdigestInfo(c *call) error {
	d, err := digests.read(c, c.Args.Key())
	if err != nil {
		return err
	}
	capacity := int64(d.Capacity())
	return replyFigures(c, figure{"Compression", d.Compression}, figure{"Capacity", capacity},
		figure{"Merged nodes", int64(len(d.Merged()))}, figure{"Unmerged nodes", int64(d.Unmerged())},
		figure{"Merged weight", d.MergedWeight}, figure{"Unmerged weight", d.UnmergedWeight},
		figure{"Observations", d.Observations()}, figure{"Total compressions", d.Compressions},
		figure{"Memory usage", 80 + tdigest.CentroidSize*capacity}) // as Redis counts it, since clients' tests compare it
}
