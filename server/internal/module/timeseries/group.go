package timeseries

import (
	"math"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/datatypes/timeseries"
)

// A group is the series that have one value of the GROUPBY label.
type group struct {
	value string
	views []timeseries.View
}

func groupsOf(views []timeseries.View, label string) (groups []group) {
	places := map[string]int{}
	for _, v := range views {
		value, labelled := v.Labels.Get(label)
		if !labelled {
			continue
		}
		i, known := places[value]
		if !known {
			i, places[value], groups = len(groups), len(groups), append(groups, group{value: value})
		}
		groups[i].views = append(groups[i].views, v)
	}
	slices.SortFunc(groups, func(a, b group) int { return strings.Compare(a.value, b.value) })
	return groups
}

func (q *multiQuery) replyGroups(c *call, views []timeseries.View) error {
	groups, collected := groupsOf(views, q.groupBy), collector{c: c}
	beginNamed(c.Reply, len(groups))
	for _, g := range groups {
		q.describe(c, g)
		if err := q.replyReduced(c, g, &collected); err != nil {
			return err
		}
	}
	return nil
}

// replyReduced writes a group's samples. Redis reads the series forwards even for TS.MREVRANGE, which first and last show.
func (q *multiQuery) replyReduced(c *call, g group, collected *collector) error {
	forwards := q.rangeQuery
	if forwards.Reverse = false; q.Reverse {
		forwards.count = math.MaxInt
	}
	runs, err := collected.read(g.views, &forwards)
	if err != nil {
		return err
	}
	rows := workspaceOf(c).rows.begin(c, q.count)
	if !q.Reverse {
		timeseries.Reduce(runs, q.reducer, rows.sample)
		return rows.end()
	}
	reduced := collector{c: c, left: math.MaxInt}
	timeseries.Reduce(runs, q.reducer, func(s sample) bool { return reduced.take([]sample{s}) })
	if reduced.err != nil {
		return reduced.err
	}
	slices.Reverse(reduced.samples)
	rows.samples(reduced.samples)
	return rows.end()
}

// describe writes all of a group's entry but its samples.
func (q *multiQuery) describe(c *call, g group) {
	w, sources := c.Reply, make([]string, len(g.views))
	for i, v := range g.views {
		sources[i] = v.Name
	}
	labels := timeseries.AppendLabel(nil, []byte(q.groupBy), []byte(g.value))
	if !w.RESP3 || !q.labels.all {
		labels = timeseries.AppendLabel(labels, []byte("__reducer__"), []byte(q.reducer.String()))
		labels = timeseries.AppendLabel(labels, []byte("__source__"), []byte(strings.Join(sources, ",")))
	}
	if !w.RESP3 {
		beginEntry(w, q.groupBy+"="+g.value, 2)
		q.labels.write(w, timeseries.Labels(labels))
		return
	}
	beginEntry(w, q.groupBy+"="+g.value, 4)
	q.labels.write(w, timeseries.Labels(labels))
	beginList(w, "reducers", 1)
	w.Text(q.reducer.String())
	beginList(w, "sources", len(sources))
	for _, name := range sources {
		w.Text(name)
	}
}

// A collector holds the rows of a group's series until they are merged, within the memory budget.
type collector struct {
	c       *call
	samples []sample
	left    int // how many more the series being read may give
	err     error
}

// read returns the rows of each series, valid until the next read.
func (k *collector) read(views []timeseries.View, q *rangeQuery) ([][]sample, error) {
	reader, ends := &workspaceOf(k.c).reader, make([]int, len(views))
	k.samples = k.samples[:0]
	for i, v := range views {
		if k.left = q.count; len(q.Aggregators) > 0 {
			reader.Aggregate(v, &q.Query, k)
		} else {
			reader.Samples(v, &q.Query, k.take)
		}
		if ends[i] = len(k.samples); k.err != nil {
			return nil, k.err
		}
	}
	runs, start := make([][]sample, len(views)), 0
	for i, end := range ends {
		runs[i], start = k.samples[start:end], end
	}
	return runs, nil
}

func (k *collector) take(samples []sample) bool {
	if samples = samples[:min(len(samples), k.left)]; !k.grow(len(samples)) {
		return false
	}
	k.samples, k.left = append(k.samples, samples...), k.left-len(samples)
	return k.left > 0
}

func (k *collector) grow(n int) bool {
	const sampleSize = 16
	if need := len(k.samples) + n; need > cap(k.samples) {
		need = max(need, 2*cap(k.samples))
		if k.err = k.c.Reserve(min(need, math.MaxInt/sampleSize) * sampleSize); k.err != nil {
			return false
		}
		k.samples = append(make([]sample, 0, need), k.samples...)
	}
	return true
}

// Row is for timeseries.Rows, as Expect is.
func (k *collector) Row(time uint64, values []float64) bool {
	return k.take([]sample{{Time: time, Value: values[0]}})
}

func (k *collector) Expect(rows uint64) bool {
	n := int(min(rows, uint64(k.left)))
	k.err = k.c.Afford(n, leastRow)
	return k.err == nil && k.grow(n)
}
