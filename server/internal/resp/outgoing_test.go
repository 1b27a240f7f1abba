package resp

import "testing"

type boundless struct{}

func (boundless) Grant(_ *Writer, size int) int { return size }

func TestRepliesAreCutBetweenLoans(t *testing.T) {
	stored, lender := []byte("0123456789"), new(countingLender)
	w := Writer{Budget: boundless{}}
	w.Lend(stored[:3], lender)
	first := w.Mark()
	w.Lend(stored[3:5], lender)
	w.OK()
	dropped := w.Mark()
	w.Lend(stored[5:9], lender)
	if got, want := w.Since(dropped), len("$4\r\n5678\r\n"); got != want {
		t.Errorf("the last reply takes %d bytes, want %d", got, want)
	}
	w.Rewind(dropped)
	for i, want := range []string{"$3\r\n012\r\n", "$2\r\n34\r\n+OK\r\n"} {
		out := w.Cut([]int{int(first), len(w.Buffer)}[i])
		for sent := 0; sent <= len(want); sent++ {
			if got := out.String(); got != want[sent:] || out.Len() != len(got) {
				t.Fatalf("after %d bytes, %q and a length of %d are left of %q", sent, got, out.Len(), want)
			}
			out.Fill(make([]byte, 1))
		}
	}
	if w.Bytes() != 0 {
		t.Errorf("%d bytes are left in the writer", w.Bytes())
	}
	if *lender < 2 {
		t.Errorf("%d loans were returned, and two were sent", *lender)
	}
}

type countingLender int

func (n *countingLender) Return() { *n++ }
