package timeseries

import (
	"math"
	"strconv"

	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/nocopy"
	"github.com/understudy-db/understudy/server/internal/number"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// appendValue spells a value as RESP2 has it, in the fewest digits. It has an exponent if it is under 1 or if it is
// from 2^52 on and would end in a zero.
func appendValue(dst []byte, v float64) []byte {
	size := math.Abs(v)
	switch {
	case size == 0, 1 <= size && size < 1e12 && float64(int64(size*1000+0.5))/1000 == size:
		return number.AppendDouble(dst, v) // which is quick for these, and spells them the same
	case 1 <= size && size < 1e17:
		if plain := strconv.AppendFloat(dst, v, 'f', -1, 64); size < 1<<52 || plain[len(plain)-1] != '0' {
			return plain
		}
	case math.IsNaN(v):
		return append(dst, "NaN"...)
	case math.IsInf(v, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(v, -1):
		return append(dst, "-Infinity"...)
	}
	// strconv gives the exponent a sign and at least two digits.
	dst = strconv.AppendFloat(dst, v, 'E', -1, 64)
	if n := len(dst); dst[n-3] == '-' && dst[n-2] == '0' {
		return append(dst[:n-2], dst[n-1])
	} else if dst[n-3] == '+' {
		return append(dst[:n-3], dst[n-2:]...)
	} else if dst[n-4] == '+' {
		return append(dst[:n-4], dst[n-3:]...)
	}
	return dst
}

// writeRow writes a time and its values.
func writeRow(w *resp.Writer, time uint64, values ...float64) {
	w.Array(1 + len(values))
	w.Int64(int64(time))
	for _, v := range values {
		if w.RESP3 {
			w.Double(v)
		} else {
			var room [32]byte
			w.Status(nocopy.String(appendValue(room[:0], v)))
		}
	}
}

// writeLast writes the last sample of a view, or an empty array.
func writeLast(w *resp.Writer, v timeseries.View) {
	switch {
	case v.HasLatest:
		writeRow(w, v.Latest.Time, v.Latest.Value)
	case v.Len() > 0:
		writeRow(w, v.Last().Time, v.Last().Value)
	default:
		w.Array(0)
	}
}

// Bounds on the bytes of a row's reply.
const (
	leastRow  = len("*2\r\n:0\r\n+0\r\n")
	mostValue = 32
)

// A rowWriter replies with an array of rows, up to a count.
type rowWriter struct {
	c          *call
	start      resp.Mark
	rows, most int
	err        error
}

func (w *rowWriter) begin(c *call, most int) *rowWriter {
	*w = rowWriter{c: c, start: c.Reply.Mark(), most: most}
	return w
}

// Row is for timeseries.Rows, as Expect is.
func (w *rowWriter) Row(time uint64, values []float64) bool {
	if !w.c.Reply.Fits(mostValue * (1 + len(values))) {
		w.err = engine.ErrTooLarge
		return false
	}
	writeRow(w.c.Reply, time, values...)
	w.rows++
	return w.rows < w.most
}

func (w *rowWriter) Expect(rows uint64) bool {
	w.err = w.c.Afford(int(min(rows, uint64(w.most-w.rows))), leastRow)
	return w.err == nil
}

func (w *rowWriter) sample(s sample) bool { return w.Row(s.Time, []float64{s.Value}) }

func (w *rowWriter) samples(samples []sample) bool {
	for _, s := range samples {
		if !w.sample(s) {
			return false
		}
	}
	return true
}

func (w *rowWriter) end() error {
	if w.err != nil {
		return w.err
	}
	return w.c.Reply.Enclose(w.start, (*resp.Writer).Array, w.rows)
}

// replyRange writes the rows that a query gives for one series.
func replyRange(c *call, v timeseries.View, q *rangeQuery) error {
	ws := workspaceOf(c)
	rows := ws.rows.begin(c, q.count)
	if len(q.Aggregators) > 0 {
		ws.reader.Aggregate(v, &q.Query, rows)
	} else {
		ws.reader.Samples(v, &q.Query, rows.samples)
	}
	return rows.end()
}

// beginNamed begins n things that each start with a name: a map in RESP3, and an array of arrays in RESP2.
func beginNamed(w *resp.Writer, n int) {
	if w.RESP3 {
		w.Map(n)
	} else {
		w.Array(n)
	}
}

func writeLabel(w *resp.Writer, name, value string, found bool) {
	if !w.RESP3 {
		w.Array(2)
	}
	w.Text(name)
	w.BulkOrNull(nocopy.Bytes(value), found)
}

func writeLabels(w *resp.Writer, labels timeseries.Labels) {
	beginNamed(w, labels.Len())
	for name, value := range labels.All {
		writeLabel(w, name, value, true)
	}
}

// beginEntry begins one of the things of beginNamed, which has so many parts after its name.
func beginEntry(w *resp.Writer, name string, parts int) {
	if w.RESP3 {
		w.Text(name)
		w.Array(parts)
	} else {
		w.Array(1 + parts)
		w.Text(name)
	}
}

// beginList begins a map whose one value is an array of n elements.
func beginList(w *resp.Writer, name string, n int) {
	w.Map(1)
	w.Text(name)
	w.Array(n)
}
