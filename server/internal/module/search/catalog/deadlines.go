package catalog

import (
	"math/rand/v2"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/zset"
)

// deadlines are the times at which documents change although their keys do not. A key or field that has expired must not
// match, but may stay for long: on a replica, during a pause, or with active expiry off. And a test may put the clock back.
type deadlines struct {
	ahead  zset.Set // each key's soonest deadline that has not passed
	behind zset.Set // and its latest that has
	env    datatypes.Env
}

func newDeadlines(seed uint64) *deadlines {
	return &deadlines{env: datatypes.Env{Rand: rand.New(rand.NewPCG(seed, 0)), Secret: uint32(seed)}}
}

// set records a key's two deadlines, either of which may be 0.
func (d *deadlines) set(key []byte, next, lapsed int64) {
	d.put(&d.ahead, key, next)
	d.put(&d.behind, key, lapsed)
}

func (d *deadlines) put(set *zset.Set, key []byte, deadline int64) {
	if deadline != 0 {
		set.Set(&d.env, key, float64(deadline))
	} else if set.Len() > 0 {
		set.Remove(key)
	}
}

func (d *deadlines) move(from, to []byte) {
	next, _ := d.ahead.Score(from)
	lapsed, _ := d.behind.Score(from)
	d.set(from, 0, 0)
	d.set(to, int64(next), int64(lapsed))
}

// due returns a key whose document is not as it should be at cutoff.
func (d *deadlines) due(cutoff int64) (key []byte, found bool) {
	if d.ahead.Len() > 0 {
		if key, at := d.ahead.At(0); at < float64(cutoff) {
			return key, true
		}
	}
	if d.behind.Len() > 0 {
		if key, at := d.behind.At(d.behind.Len() - 1); at >= float64(cutoff) {
			return key, true
		}
	}
	return nil, false
}
