package differential

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/wire"
)

// A miscounter is a server whose every twentieth length of a list is one too many.
type miscounter struct {
	player
	lengths int
	lied    bool
}

func (m *miscounter) play(e episode) run {
	r := m.player.play(e)
	for i, o := range r.seen {
		if o.name == "llen" && o.reply.Kind == wire.Integer {
			if m.lengths++; m.lengths%20 == 0 {
				r.seen[i].reply.Text, m.lied = strconv.FormatInt(o.reply.Int()+1, 10), true
			}
		}
	}
	return r
}

func TestCatchesAFaultThatDoesNotRepeat(t *testing.T) {
	f := startFuzzer(t)
	liar := &miscounter{player: f.ours}
	f.ours = liar
	from := f.drawable("list", "")
	for n, caught := uint64(0), 0; caught < 3; n++ {
		liar.lied = false
		e := f.generator(1, n).episode(from, 0)
		v := f.try(e)
		if wrong := v.difference != nil && !v.setAside; wrong != liar.lied || wrong && v.want.name != "llen" {
			t.Fatalf("episode %d: lied %v, set aside %v, difference %v", n, liar.lied, v.setAside, v.difference)
		} else if wrong {
			caught++
		}
		if n == 1000 {
			t.Fatal("LLEN is hardly drawn")
		}
	}
}

func TestOnlyAWitnessThatSaysAllWeSaidExcusesUs(t *testing.T) {
	said := func(replies string) (r run) {
		for _, word := range strings.Fields(replies) {
			o := observation{call: fixed("GET", "k"), reply: wire.Value{Kind: wire.Bulk, Text: word}}
			if word == "lost" {
				o.call = fixed(lost)
			}
			r.seen = append(r.seen, o)
		}
		return r
	}
	for _, c := range []struct {
		name, ours, witness string
		setAside            bool
	}{
		{"the witnesses agree with Redis", "a X c", "a b c", false},
		{"a witness differs earlier", "a X c", "Y b c", false},
		{"a witness differs earlier, and then as we do", "a X c", "Y X c", false},
		{"a witness differs in another way", "a X c", "a Y c", false},
		{"a witness explains only our first difference", "a X X", "a X c", false},
		{"a witness is lost as we were", "a lost", "a lost", false},
		{"a witness says what we said", "a X c", "a X c", true},
	} {
		v := judge(said(c.ours), said("a b c"), func(i int) run {
			if i == maxWitnesses-1 {
				return said(c.witness)
			}
			return said("a b c")
		})
		if v.difference == nil || v.setAside != c.setAside {
			t.Errorf("%s: set aside %v, difference %v", c.name, v.setAside, v.difference)
		}
	}
}

func TestTimesMayDifferOnlyByWhatTheClockExplains(t *testing.T) {
	start := time.Now()
	pttl := func(ms int, later, took time.Duration) run {
		o := observation{call: fixed("PTTL", "k"), reply: wire.Value{Kind: wire.Integer, Text: strconv.Itoa(ms)}}
		return run{seen: []observation{o}, began: start.Add(later), took: took}
	}
	for _, c := range []struct {
		name  string
		other run
		agree bool
	}{
		{"a quick run", pttl(59_500, 0, time.Millisecond), false},
		{"a run that stalled", pttl(55_000, 0, 5*time.Second), true},
		{"a later run, with the same deadline", pttl(50_000, 10*time.Second, time.Millisecond), true},
		{"a later run, with another", pttl(55_000, 10*time.Second, time.Millisecond), false},
		{"no deadline", pttl(-1, 0, time.Hour), false},
	} {
		if d := firstDifference(pttl(60_000, 0, time.Millisecond), c.other); (d == nil) != c.agree {
			t.Errorf("%s: difference %v", c.name, d)
		}
	}
}
