package number

import (
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

func recorded(t *testing.T, name string) (rows [][]string) {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if line[0] != '#' {
			rows = append(rows, strings.Fields(line))
		}
	}
	return rows
}

func TestScoresMatchRedis(t *testing.T) {
	for _, row := range recorded(t, "scores.txt") {
		got := "refused"
		if f, ok := ParseDouble([]byte(row[0])); ok {
			got = string(AppendDouble(nil, f))
		}
		if got != row[1] {
			t.Errorf("score %s: got %s, want %s", row[0], got, row[1])
		}
	}
}

func TestSumsMatchRedis(t *testing.T) {
	for _, row := range recorded(t, "sums.txt") {
		x, okX := ParseLongDouble([]byte(row[0]))
		y, okY := ParseLongDouble([]byte(row[1]))
		got := "refused"
		if sum, ok := x.Add(y); ok && okX && okY {
			got = string(sum.Append(nil))
		}
		if got != row[2] {
			t.Errorf("%s + %s: got %s, want %s", row[0], row[1], got, row[2])
		}
	}
}

func TestDoublesReadBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		f := math.Float64frombits(r.Uint64())
		text := AppendDouble(nil, f)
		if got, ok := ParseDouble(text); !math.IsNaN(f) && (!ok || got != f) {
			t.Fatalf("%v is spelled %s, which reads as %v, %v", f, text, got, ok)
		}
	}
}

func TestThousandthsAgreeWithGrisu(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 200_000 {
		f := float64(1+r.Int64N(1e15)>>r.IntN(50)) / 1000
		digits, exp := grisu2(nil, f)
		if got, want := AppendDouble(nil, f), appendDigits(nil, digits, exp); exp < 0 && string(got) != string(want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestBoundsAreLenient(t *testing.T) {
	for text, want := range map[string]float64{"": 0, " 1": 1, "\t1": 1, "2\x00x": 2, "1e400": math.Inf(1), "1e-400": 0} {
		if got, ok := ParseBound([]byte(text)); !ok || got != want {
			t.Errorf("ParseBound(%q) = %v, %v, want %v", text, got, ok, want)
		}
		if _, ok := ParseDouble([]byte(text)); ok {
			t.Errorf("ParseDouble accepts %q", text)
		}
	}
	for _, text := range []string{" ", "1 ", "nan", "x"} {
		if _, ok := ParseBound([]byte(text)); ok {
			t.Errorf("ParseBound accepts %q", text)
		}
	}
}

func TestMillis(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "1": 1000, "0.0001": 1, "1e-4000": 1, "2.5": 2500, "-0.0001": 0, "-1": -1000, "-inf": -math.MaxInt64} {
		x, _ := ParseLongDouble([]byte(text))
		if got, ok := x.Millis(); !ok || got != want {
			t.Errorf("%s s = %d ms, %v, want %d", text, got, ok, want)
		}
	}
	for _, text := range []string{"inf", "1e16", "1e300"} {
		x, _ := ParseLongDouble([]byte(text))
		if got, ok := x.Millis(); ok {
			t.Errorf("%s s = %d ms, want it out of range", text, got)
		}
	}
}

func TestLongDoubleOrder(t *testing.T) {
	ascending := strings.Fields("-inf -3 -2 -0.1 0 1e-4940 0.1 2 3 1e4000 inf")
	for i, a := range ascending {
		for j, b := range ascending {
			x, _ := ParseLongDouble([]byte(a))
			y, _ := ParseLongDouble([]byte(b))
			if want := max(-1, min(1, i-j)); x.Cmp(y) != want || y.Neg().Cmp(x.Neg()) != want {
				t.Errorf("%s against %s: got %d, want %d", a, b, x.Cmp(y), want)
			}
		}
	}
}

func TestCommonNumbersMakeNoGarbage(t *testing.T) {
	buf, text := make([]byte, 0, 64), []byte("13.361389338970184")
	if n := testing.AllocsPerRun(10, func() {
		f, _ := ParseDouble(text)
		AppendDouble(buf, f)
		x, _ := ParseLongDouble(text)
		x, _ = x.Add(x)
		x.Append(buf)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkAppendDouble(b *testing.B) {
	for name, f := range map[string]float64{"integer": 123456, "short": 1234.5, "long": math.Pi} {
		b.Run(name, func(b *testing.B) {
			buf := make([]byte, 0, 32)
			for b.Loop() {
				AppendDouble(buf, f)
			}
		})
	}
}
