package timeseries

import "math"

// Reduces reports whether a may sum up the samples that several series have at one time.
func (a Aggregator) Reduces() bool { return a != First && a != Last && a != TWA }

// Reduce merges runs of samples, each in order, and yields for each time the aggregate of its samples.
// It uses runs as its heap, and costs O(log runs) a sample.
func Reduce(runs [][]Sample, a Aggregator, yield func(Sample) bool) {
	h := runHeap{runs[:0]}
	for _, run := range runs {
		h.push(run)
	}
	for acc := NewAccumulator(a); len(h.runs) > 0; acc.reset() {
		time := h.runs[0][0].Time
		for len(h.runs) > 0 && h.runs[0][0].Time == time {
			run := h.pop()
			acc.add(run[:1])
			h.push(run[1:])
		}
		value := acc.result()
		if !acc.Fed && a != Count && a != CountNaN {
			value = math.NaN()
		}
		if !yield(Sample{time, value}) {
			return
		}
	}
}

// A runHeap is a binary heap of runs, by their first samples. It breaks ties so that values are summed in the order that Redis shows.
type runHeap struct{ runs [][]Sample }

func (h *runHeap) precedes(i, j int) bool { return h.runs[i][0].Time < h.runs[j][0].Time }

func (h *runHeap) push(run []Sample) {
	if len(run) == 0 {
		return
	}
	h.runs = append(h.runs, run)
	for i := len(h.runs) - 1; i > 0 && h.precedes(i, (i-1)/2); i = (i - 1) / 2 {
		h.runs[i], h.runs[(i-1)/2] = h.runs[(i-1)/2], h.runs[i]
	}
}

func (h *runHeap) pop() []Sample {
	top, n := h.runs[0], len(h.runs)-1
	h.runs[0], h.runs = h.runs[n], h.runs[:n]
	for i := 0; 2*i+1 < n; {
		child := 2*i + 1
		if child+1 < n && !h.precedes(child, child+1) {
			child++
		}
		if h.precedes(i, child) {
			break
		}
		h.runs[i], h.runs[child], i = h.runs[child], h.runs[i], child
	}
	return top
}
