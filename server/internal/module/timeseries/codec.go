package timeseries

import (
	"errors"
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// The versions of a series' encoding, each named for what it changed.
const (
	withEncoding   = 1
	withChunks     = 2 // before it, a file holds plain samples, and the chunk size counts samples
	withDuplicates = 3
	withOverflow   = 4
	withAlignment  = 6
	withoutReset   = 7 // from 3 until then, sums, counts and last values have a flag
	withIgnore     = 8
	withNaN        = 9
)

// The values of the field that says how chunks are encoded.
const (
	uncompressedChunks = 1
	compressedChunks   = 2
)

var codec = persistence.NewModuleCodec(timeseries.Type, "TSDB-TYPE", withNaN, save, load)

var errMalformed = errors.New("a time series has an impossible option or rule")

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func save(w persistence.ModuleWriter, s *series) {
	w.Bytes(nocopy.Bytes(s.Name))
	w.Unsigned(s.Retention)
	w.Unsigned(uint64(s.ChunkSize))
	if s.Uncompressed {
		w.Unsigned(uncompressedChunks)
	} else {
		w.Unsigned(compressedChunks)
	}
	w.Unsigned(s.Last().Time)
	w.Double(s.Last().Value)
	w.Unsigned(uint64(s.Len()))
	w.Unsigned(uint64(s.Duplicates))
	hasSource, rules := s.HasSource, s.Rules
	if w.Alone {
		hasSource, rules = false, nil
	}
	if w.Unsigned(bit(hasSource)); hasSource {
		w.Bytes(nocopy.Bytes(s.Source))
	}
	w.Unsigned(s.IgnoreTime)
	w.Double(s.IgnoreValue)
	w.Unsigned(uint64(s.Labels.Len()))
	for name, value := range s.Labels.All {
		w.Bytes(nocopy.Bytes(name))
		w.Bytes(nocopy.Bytes(value))
	}
	w.Unsigned(uint64(len(rules)))
	for i := range rules {
		saveRule(w, &rules[i])
	}
	w.Unsigned(uint64(s.ChunkCount()))
	for im := range s.Images {
		saveChunk(w, im, s.Uncompressed)
	}
}

func load(r persistence.ModuleReader, version int) *series {
	const largestChunk = 16 * maxChunkSize // old releases had no limit
	s, name := new(series), string(r.Bytes())
	o := timeseries.Options{Retention: r.Unsigned(), Uncompressed: true}
	size, duplicates := min(r.Unsigned(), largestChunk+1), uint64(0)
	last := sample{Time: math.MaxUint64}
	if version >= withEncoding {
		o.Uncompressed = r.Unsigned()&uncompressedChunks != 0
	}
	if version >= withChunks {
		last = sample{Time: r.Unsigned(), Value: r.Double()}
		r.Unsigned() // the count, which the chunks give
		if version >= withDuplicates {
			duplicates = r.Unsigned()
		}
		if s.HasSource = r.Unsigned() != 0; s.HasSource {
			s.Source = string(r.Bytes())
		}
	} else {
		size *= 16
	}
	if version >= withIgnore {
		o.IgnoreTime, o.IgnoreValue = r.Unsigned(), r.Double()
	}
	if size == 0 || size > largestChunk || duplicates >= uint64(timeseries.EndOfPolicies) {
		r.Fail(errMalformed)
	}
	o.ChunkSize, o.Duplicates = int(size), timeseries.Policy(duplicates)
	s.Init(name, o, loadLabels(r))
	for left := r.Unsigned(); left > 0 && r.Err() == nil; left-- {
		s.Rules = append(s.Rules, loadRule(r, version))
	}
	slices.Reverse(s.Rules) // as Redis does, and TS.INFO shows
	for left := r.Unsigned(); left > 0 && r.Err() == nil; left-- {
		if version >= withChunks {
			loadChunk(r, s)
		} else if next := (sample{Time: r.Unsigned(), Value: r.Double()}); s.Follows(next.Time) {
			s.Put(next, timeseries.KeepLast)
		} else if next.Time < s.Last().Time || !s.Put(next, timeseries.KeepLast) {
			r.Fail(timeseries.ErrImage)
		}
	}
	s.Lag(last)
	return s
}

func loadLabels(r persistence.ModuleReader) timeseries.Labels {
	var labels, name []byte
	for left := r.Unsigned(); left > 0 && r.Err() == nil; left-- {
		name = append(name[:0], r.Bytes()...)
		labels = timeseries.AppendLabel(labels, name, r.Bytes())
	}
	return timeseries.Labels(labels)
}

func saveChunk(w persistence.ModuleWriter, im *timeseries.Image, uncompressed bool) {
	size, end := uint64(len(im.Data)), &im.End
	fields := []uint64{im.First.Time, im.Count, size}
	if !uncompressed {
		fields = []uint64{size, im.Count, uint64(end.Bits), math.Float64bits(im.First.Value), im.First.Time,
			end.Last.Time, end.Interval, math.Float64bits(end.Last.Value), uint64(end.Leading), uint64(end.Trailing)}
	}
	for _, n := range fields {
		w.Unsigned(n)
	}
	w.Bytes(im.Data)
}

func loadChunk(r persistence.ModuleReader, s *series) {
	var im timeseries.Image
	if s.Uncompressed {
		_, im.Count, _ = r.Unsigned(), r.Unsigned(), r.Unsigned()
	} else {
		_, im.Count, im.End.Bits = r.Unsigned(), r.Unsigned(), int(min(r.Unsigned(), math.MaxInt))
		im.First.Value, im.First.Time = math.Float64frombits(r.Unsigned()), r.Unsigned()
		for range 5 {
			r.Unsigned() // the encoder's state, which the samples give
		}
	}
	if im.Data = r.Bytes(); r.Err() == nil {
		if err := s.Load(&im); err != nil {
			r.Fail(err)
		}
	}
}

func saveRule(w persistence.ModuleWriter, rule *timeseries.Rule) {
	w.Bytes(nocopy.Bytes(rule.Destination))
	for _, n := range [...]uint64{rule.Duration, rule.Alignment, uint64(rule.Aggregator), rule.Open, bit(rule.Fed)} {
		w.Unsigned(n)
	}
	switch rule.Aggregator {
	case timeseries.Min, timeseries.Max, timeseries.Range:
		w.Double(rule.Max)
		w.Double(rule.Min)
	case timeseries.Avg:
		w.Double(rule.Value)
		w.Double(float64(rule.Count))
		w.Unsigned(bit(rule.Overflowed))
	case timeseries.StdP, timeseries.StdS, timeseries.VarP, timeseries.VarS:
		w.Double(rule.Value)
		w.Double(rule.Squares)
		w.Unsigned(rule.Count)
	case timeseries.First:
		w.Double(rule.Value)
		w.Unsigned(bit(rule.Count == 0))
	case timeseries.TWA:
		curve := &rule.Curve
		w.Double(curve.Area)
		w.Unsigned(curve.Previous.Time)
		w.Double(curve.Previous.Value)
		const forwards = 0
		for _, n := range [...]uint64{curve.Start, curve.End, curve.From, curve.To, bit(!curve.LedIn), curve.Count, forwards} {
			w.Unsigned(n)
		}
	default:
		w.Double(rule.Value)
	}
}

func loadRule(r persistence.ModuleReader, version int) timeseries.Rule {
	destination, buckets := string(r.Bytes()), timeseries.Buckets{Duration: r.Unsigned()}
	if version >= withAlignment {
		buckets.Alignment = r.Unsigned()
	}
	aggregator := r.Unsigned()
	if aggregator == 0 || aggregator >= uint64(timeseries.EndOfAggregators) || buckets.Duration == 0 || buckets.Duration > math.MaxInt64 {
		r.Fail(errMalformed)
	}
	rule := timeseries.NewRule(destination, timeseries.Aggregator(aggregator), buckets)
	rule.Open = r.Unsigned()
	rule.Fed = version < withNaN || r.Unsigned() != 0
	switch rule.Aggregator {
	case timeseries.Min, timeseries.Max, timeseries.Range:
		if rule.Max, rule.Min = r.Double(), r.Double(); version < withAlignment {
			r.Bytes() // a flag
		}
	case timeseries.Avg:
		rule.Value = r.Double()
		if count := r.Double(); 0 <= count && count < math.MaxInt64 {
			rule.Count = uint64(count)
		}
		rule.Overflowed = version >= withOverflow && r.Unsigned() != 0
	case timeseries.StdP, timeseries.StdS, timeseries.VarP, timeseries.VarS:
		rule.Value, rule.Squares, rule.Count = r.Double(), r.Double(), r.Unsigned()
	case timeseries.First:
		if rule.Value, rule.Count = r.Double(), bit(rule.Open != timeseries.NoBucket); version >= withDuplicates {
			rule.Count = bit(r.Unsigned() == 0)
		}
	case timeseries.TWA:
		curve := &rule.Curve
		curve.Area, curve.Previous = r.Double(), sample{Time: r.Unsigned(), Value: r.Double()}
		curve.Start, curve.End, curve.From, curve.To = r.Unsigned(), r.Unsigned(), r.Unsigned(), r.Unsigned()
		curve.LedIn, curve.Count, _ = r.Unsigned() == 0, r.Unsigned(), r.Unsigned()
	default:
		if rule.Value = r.Double(); withDuplicates <= version && version < withoutReset {
			r.Unsigned()
		}
	}
	return rule
}
