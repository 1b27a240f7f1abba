package bloom

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/tdigest"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// An end is where ranks are counted from.
type end bool

const fromLeast, fromGreatest end = false, true

func (e end) of(d *tdigest.Digest) float64 {
	if e == fromGreatest {
		return d.Max
	}
	return d.Min
}

// readDigest takes a key and looks it up. If that fails it gives nil, and the error is that of the arguments.
func readDigest(c *call) (key []byte, d *tdigest.Digest) {
	key = c.Args.Key()
	d, err := digests.read(c, key)
	c.Args.Fail(err)
	return key, d
}

// appendFloats takes the arguments that are left.
func appendFloats(all []float64, c *call, invalid engine.Error) []float64 {
	for c.Args.More() {
		all = append(all, c.Args.FloatOr(invalid))
	}
	return all
}

// TDIGEST.MIN key
// TDIGEST.MAX key
func tdigestExtreme(c *call, from end) error {
	d, err := digests.read(c, c.Args.Key())
	if err != nil {
		return err
	} else if d.Observations() == 0 {
		return c.Reply.Double(math.NaN())
	}
	return c.Reply.Double(from.of(d))
}

// TDIGEST.QUANTILE key quantile [quantile ...]
func tdigestQuantile(c *call) error {
	key, d := readDigest(c)
	quantiles := make([]float64, 0, fewArguments)
	for c.Args.More() {
		q := c.Args.FloatOr("ERR T-Digest: error parsing quantile")
		if quantiles = append(quantiles, q); q < 0 || q > 1 {
			c.Args.Fail(engine.Error("ERR T-Digest: quantile should be in [0,1]"))
		}
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	return replyEstimates(c, quantiles, compressed(c, key, d).Quantile)
}

// TDIGEST.CDF key value [value ...]
func tdigestCDF(c *call) error {
	key, d := readDigest(c)
	values := appendFloats(make([]float64, 0, fewArguments), c, "ERR T-Digest: error parsing cdf")
	if err := c.Args.Err(); err != nil {
		return err
	}
	return replyEstimates(c, values, compressed(c, key, d).CDF)
}

func replyEstimates(c *call, all []float64, estimate func(float64) float64) error {
	c.Reply.Array(len(all))
	for _, x := range all {
		c.Reply.Double(estimate(x))
	}
	return nil
}

// TDIGEST.TRIMMED_MEAN key low_cut_quantile high_cut_quantile
func tdigestTrimmedMean(c *call) error {
	key, d := readDigest(c)
	low, high := c.Args.FloatOr("ERR T-Digest: error parsing low_cut_percentile"), c.Args.FloatOr("ERR T-Digest: error parsing high_cut_percentile")
	switch {
	case c.Args.Err() != nil:
		return c.Args.Err()
	case min(low, high) < 0 || max(low, high) > 1:
		return engine.Error("ERR T-Digest: low_cut_percentile and high_cut_percentile should be in [0,1]")
	case low >= high:
		return engine.Error("ERR T-Digest: low_cut_percentile should be lower than high_cut_percentile")
	}
	return c.Reply.Double(compressed(c, key, d).TrimmedMean(low, high))
}

// TDIGEST.RANK key value [value ...]
// TDIGEST.REVRANK key value [value ...]
func tdigestRank(c *call, from end) error {
	key, d := readDigest(c)
	values := appendFloats(make([]float64, 0, fewArguments), c, "ERR T-Digest: error parsing value")
	if err := c.Args.Err(); err != nil {
		return err
	}
	c.Reply.Array(len(values))
	for _, x := range values {
		rank := float64(d.Observations())
		switch {
		case rank == 0:
			rank = -2
		case x < d.Min && from == fromLeast || x > d.Max && from == fromGreatest:
			rank = -1
		case d.Min <= x && x <= d.Max:
			d = compressed(c, key, d)
			// A half is rounded towards the end that is counted from.
			if below := float64(d.CDF(x) * rank); from == fromGreatest {
				rank -= math.Round(below)
			} else if whole := math.Floor(below); below-whole <= 0.5 {
				rank = whole
			} else {
				rank = whole + 1
			}
		}
		if rank < 1<<63 {
			c.Reply.Int64(int64(rank))
		} else {
			c.Reply.Int64(math.MinInt64) // what x86 makes of NaN, and so Redis of a lone observation
		}
	}
	return nil
}

// TDIGEST.BYRANK key rank [rank ...]
// TDIGEST.BYREVRANK key reverse_rank [reverse_rank ...]
func tdigestByRank(c *call, from end) error {
	key, d := readDigest(c)
	ranks := make([]float64, 0, fewArguments)
	for c.Args.More() {
		ranks = append(ranks, float64(takeInt(c, 0, math.MaxInt64, "ERR T-Digest: error parsing rank", "ERR T-Digest: rank needs to be non negative")))
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	total := float64(d.Observations())
	return replyEstimates(c, ranks, func(rank float64) float64 {
		switch {
		case total == 0:
			return math.NaN()
		case rank == 0:
			return from.of(d)
		case rank >= total && from == fromLeast:
			return math.Inf(1)
		case rank >= total:
			return math.Inf(-1)
		case from == fromGreatest:
			rank = total - rank - 1
		}
		d = compressed(c, key, d)
		return d.ByRank(rank)
	})
}
