// Package lcs finds the longest common subsequence of two strings.
package lcs

import "math/bits"

// A Run is Len bytes that stand at A in one string and at B in another.
type Run struct{ A, B, Len int }

// Runs returns a longest common subsequence of a and b as runs, the last first.
// Of several that are equally long it picks the one that Redis does, which the transcript string-lcs.txt pins.
//
// It fills the usual table 64 cells at a time (Hyyrö's bit-vector method): bit j of row i
// is clear if b[j] lengthens the best subsequence of a[:i] and b[:j]. That takes
// len(a)*len(b)/8 bytes, and a row more for each distinct byte of a.
func Runs(a, b []byte) []Run {
	words := (len(b) + 63) / 64
	var places [256][]uint64
	for _, c := range a {
		if places[c] == nil {
			places[c] = make([]uint64, words)
		}
	}
	for j, c := range b {
		if places[c] != nil {
			places[c][j/64] |= 1 << (j % 64)
		}
	}
	rows := make([]uint64, (len(a)+1)*words)
	for w := range words {
		rows[w] = ^uint64(0)
	}
	for i, c := range a {
		var sum, carry uint64
		for w, matches := range places[c] {
			above := rows[i*words+w]
			sum, carry = bits.Add64(above, above&matches, carry)
			rows[(i+1)*words+w] = sum | above&^matches
		}
	}
	var runs []Run
	for i, j := len(a), len(b); i > 0 && j > 0; {
		switch {
		case a[i-1] == b[j-1]:
			run := Run{A: i, B: j}
			for run.A > 0 && run.B > 0 && a[run.A-1] == b[run.B-1] {
				run = Run{run.A - 1, run.B - 1, run.Len + 1}
			}
			runs, i, j = append(runs, run), run.A, run.B
		case rows[i*words+(j-1)/64]>>((j-1)%64)&1 == 0:
			i--
		default:
			j--
		}
	}
	return runs
}
