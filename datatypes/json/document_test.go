package json

import (
	standard "encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

func parsed(t testing.TB, text string) *Document {
	var b Builder
	if _, err := b.Parse([]byte(text)); err != nil {
		t.Fatal(err)
	}
	d := new(Document)
	b.MoveTo(d)
	return d
}

// repeated spells n items, in which # is the item's number.
func repeated(n int, item string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
	}
	return strings.Join(items, ",")
}

func allocated(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestAChangeAfterAForkCopiesLittle(t *testing.T) {
	frozen := parsed(t, `{"o":{`+repeated(100_000, `"k#":#`)+`},"n":[`+repeated(1_000_000, "#")+`],"m":[`+repeated(100_000, `{"a":#}`)+"]}")
	v := parsed(t, `{"k5":null,"new":"x"}`).Root()
	object, numbers, mixed := Location{{Index: 0}}, Location{{Index: 1}}, Location{{Index: 2}}
	for name, change := range map[string]func(d *Document){
		"adding a member":       func(d *Document) { d.Add(object, []byte("new"), v) },
		"removing a member":     func(d *Document) { d.Remove(append(object, Step{Index: 7})) },
		"merging":               func(d *Document) { d.Merge(object, v) },
		"widening an array":     func(d *Document) { d.SetNumber(append(numbers, Step{Index: 500_000}), IntNumber(1<<40)) },
		"making an array mixed": func(d *Document) { d.Insert(numbers, 0, []Value{v}) },
		"cutting":               func(d *Document) { d.Cut(numbers, 1000, 3000) },
		"setting a member":      func(d *Document) { d.Set(append(mixed, Step{Index: 50_000}, Step{Index: 0}), v) },
	} {
		var fork *Document
		if n := allocated(func() { fork = frozen.Fork().(*Document); change(fork) }); n > 96<<10 {
			t.Errorf("%s takes %d bytes, in a document of %d", name, n, frozen.Size())
		}
		if err := check(fork); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTwoForksLengthenAStringApart(t *testing.T) {
	frozen := parsed(t, `"`+strings.Repeat("s", 2*maxInline+1)+`"`)
	a, b := frozen.Fork().(*Document), frozen.Fork().(*Document)
	a.AppendText(nil, []byte("a"))
	b.AppendText(nil, []byte("b"))
	if got := text(a.Root()); !strings.HasSuffix(got, `sa"`) {
		t.Errorf("it ends with %s", got[len(got)-4:])
	}
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestSizeFollowsTheHeap(t *testing.T) {
	const n = 40_000
	for _, item := range []string{"7", `{"a":[1,"word"]}`, `"` + strings.Repeat("s", 300) + `"`} {
		for _, root := range []string{"[]", "{}"} {
			v, before := parsed(t, item).Root(), liveHeap()
			d := parsed(t, root)
			for i := range n {
				if root == "[]" {
					d.Insert(nil, i/2, []Value{v})
				} else {
					d.Add(nil, fmt.Append(nil, "key", i), v)
				}
			}
			const spare = 32 << 10
			full := d.Size()
			if held := liveHeap() - before; full < held*8/10-spare || full > held*12/10+spare {
				t.Errorf("%s of %.20s: Size is %d, and the heap grew by %d", root, item, full, held)
			}
			for left := n; left > 10; left-- {
				d.Remove(Location{{Index: left * 7919 % (left - 1)}})
			}
			if held := liveHeap() - before; d.Size() > spare || held > 2*spare || check(d) != nil {
				t.Errorf("%s of %.20s: with 10 items left, Size is %d and the heap holds %d", root, item, d.Size(), held)
			}
			runtime.KeepAlive(d)
		}
	}
}

func TestARepeatedKeyKeepsItsFirstPlace(t *testing.T) {
	long := `"` + strings.Repeat("s", 2*maxInline) + `"`
	for _, n := range []int{1, indexFrom - 2, indexFrom, 200, 2000} {
		for _, first := range []string{"1", long} {
			between := repeated(n, `"k#":0`)
			d := parsed(t, `{"a":`+first+`,`+between+`,"a":2}`)
			if text(d.Root()) != `{"a":2,`+between+"}" || check(d) != nil {
				t.Errorf("with %d members between: %.40s, %v", n, text(d.Root()), check(d))
			}
		}
	}
}

func TestEveryHalfFloatReadsBack(t *testing.T) {
	for _, form := range []Form{Float16, BFloat16} {
		for bits := range 1 << 16 {
			encoded := []byte{byte(bits), byte(bits >> 8)}
			n := form.Read(encoded)
			if x := n.Float(); math.IsInf(x, 0) || math.IsNaN(x) {
				continue
			}
			if !form.Holds(n) || string(form.Append(nil, n)) != string(encoded) || form.RoundResult(shortestHalf(n.Float(), form)) != n.Float() {
				t.Fatalf("form %d: %#x is %v, and is written as %x", form, bits, n.Float(), form.Append(nil, n))
			}
		}
	}
}

func TestAWriterStopsWhenRefused(t *testing.T) {
	const limit = 1 << 20
	w := Writer{Indent: make([]byte, 10_000), Fits: func(size int) bool { return size <= limit }}
	if w.Value(parsed(t, strings.Repeat("[", 100)+repeated(10_000, `{"a":1}`)+strings.Repeat("]", 100)).Root()); !w.Full || len(w.Buffer) > 2*limit {
		t.Errorf("it wrote %d bytes", len(w.Buffer))
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,2.5,-3e2],"a":{"b":null}}`, `[true,false,"\u00e9\ud83d\ude00\n"]`, "[18446744073709551616,1e-400]", "[1,", `"\ud800"`,
		"[" + repeated(900, "#.5") + `,"x"]`, "{" + repeated(300, `"k#":[#]`) + "}", strings.Repeat("[", 128),
	} {
		f.Add([]byte(seed), uint8(len(seed)))
	}
	f.Fuzz(func(t *testing.T, input []byte, floats uint8) {
		b := Builder{Floats: []Form{Mixed, Mixed, Float16, BFloat16, Float32, Float64}[floats%6]}
		v, err := b.Parse(input)
		if err != nil {
			// Beyond the standard, Redis refuses huge numbers, lone surrogates and deep nesting.
			reason := err.(*SyntaxError).Reason
			if standard.Valid(input) && !strings.Contains(reason, "out of range") && !strings.Contains(reason, "hex escape") && !strings.Contains(reason, "recursion") {
				t.Fatal(err)
			}
			return
		}
		var copied, moved Document
		copied.Set(nil, v)
		b.MoveTo(&moved)
		spelled := text(moved.Root())
		if !standard.Valid(input) || !standard.Valid([]byte(spelled)) || utf8.Valid(input) && !utf8.ValidString(spelled) {
			t.Fatalf("it is read as %s", spelled)
		}
		if check(&moved) != nil || check(&copied) != nil || !Equal(moved.Root(), copied.Root()) || text(copied.Root()) != spelled {
			t.Fatalf("its copy is %s: %v, %v", text(copied.Root()), check(&moved), check(&copied))
		}
	})
}

func TestNumbersAreSpelledAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		n := int64(random.Uint64()) >> random.IntN(64)
		if got, want := string(appendNumber(nil, IntNumber(n))), strconv.FormatInt(n, 10); got != want || parsed(t, want).Root().Number() != IntNumber(n) {
			t.Fatalf("%s is spelled %s", want, got)
		}
		if x := float64(n) / math.Pow10(random.IntN(12)); math.Abs(x) >= 1e-5 && math.Abs(x) < 1e16 {
			if got, want := string(appendNumber(nil, FloatNumber(x))), strconv.FormatFloat(x, 'f', -1, 64); got != want && got != want+".0" {
				t.Fatalf("%s is spelled %s", want, got)
			}
		}
	}
}
