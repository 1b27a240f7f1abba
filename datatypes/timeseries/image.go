package timeseries

import (
	"encoding/binary"
	"errors"
	"math"
)

// ChunkInfo describes a chunk. First and Last mean nothing if Count is 0.
type ChunkInfo struct {
	First, Last uint64
	Count, Size int // Size is the bytes that Redis would give it
}

// An Image is a chunk as Redis holds it, and so as files do.
type Image struct {
	First Sample
	Count uint64
	// Data is Gorilla's bits, or for an uncompressed series a time and a value for each sample, and then zeros.
	Data []byte
	End  Gorilla // the state after the last sample, if it is compressed
}

// ChunkCount counts the chunks. An empty series has one.
func (s *Series) ChunkCount() int { return s.closed.count + 1 }

func (s *Series) chunks(yield func(*chunk) bool) {
	for c := s.chunkAt(0); c != nil && yield(c); c = s.chunkAfter(c) {
	}
}

// Chunks describes each chunk.
func (s *Series) Chunks(yield func(ChunkInfo) bool) {
	s.chunks(func(c *chunk) bool { return yield(ChunkInfo{c.first, c.last, c.count, c.size}) })
}

// Images yields each chunk, valid until the next.
func (s *Series) Images(yield func(*Image) bool) {
	var im Image
	room := new(blockRoom)
	s.chunks(func(c *chunk) bool {
		w := writeAfter(im.Data[:0], 8*c.size)
		im = Image{End: startGorilla(Sample{})}
		c.runs(room, func(samples []Sample) {
			for _, sample := range samples {
				if im.Count++; im.Count == 1 {
					im.First, im.End = sample, startGorilla(sample)
				}
				if s.Uncompressed {
					w.put(sample.Time, 64)
					w.put(math.Float64bits(sample.Value), 64)
				} else if im.Count > 1 {
					im.End.write(&w, sample)
				}
			}
		})
		used := w.finish()
		im.Data = used[:c.size]
		clear(im.Data[len(used):])
		return yield(&im)
	})
}

// ErrImage refuses an Image that no series could have.
var ErrImage = errors.New("a time series has a malformed chunk")

// Load adds a chunk after the others. Of End it heeds only Bits. After an error the series must be dropped.
func (s *Series) Load(im *Image) error {
	if im.Count == 0 {
		if s.count == 0 {
			s.open.size = max(len(im.Data), sampleSize)
		}
		return nil
	}
	if im.End.Bits < 0 || im.End.Bits > 8*len(im.Data) || s.Uncompressed && im.Count > uint64(len(im.Data)/sampleSize) {
		return ErrImage
	}
	if s.count > 0 {
		s.closed.push(s.open.sealed())
	}
	s.open = chunk{blocks: s.open.blocks[:0], tail: s.open.tail[:0], size: len(im.Data)}
	g := startGorilla(im.First)
	for i := range im.Count {
		if s.Uncompressed {
			at := im.Data[i*sampleSize:]
			g.Last = Sample{binary.LittleEndian.Uint64(at), math.Float64frombits(binary.LittleEndian.Uint64(at[8:]))}
		} else if i > 0 && (!g.next(im.Data) || g.Bits > im.End.Bits) {
			return ErrImage
		}
		if !s.Follows(g.Last.Time) {
			return ErrImage
		}
		sample := Sample{g.Last.Time, canonical(g.Last.Value)}
		if i == 0 {
			s.gauge.Gorilla = startGorilla(sample)
		} else {
			s.gauge.add(sample)
		}
		s.open.push(sample)
		s.count++
	}
	if !s.Uncompressed {
		s.open.growFor(s.gauge.Bits)
	}
	return nil
}
