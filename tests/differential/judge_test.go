package differential

import (
	"fmt"
	"time"
)

// maxWitnesses is how many more Redis processes are asked before we are found wrong. If Redis
// tosses a coin, the chance that every one of them misses our side is 2^-24.
const maxWitnesses = 24

// A run is all that one server said in one episode.
type run struct {
	seen  []observation
	dumps []string // of every key at the end, if the episode asks for them
	began time.Time
	took  time.Duration
}

// lost reports whether the server died, hung or broke the protocol.
func (r run) lost() bool { return len(r.seen) > 0 && r.seen[len(r.seen)-1].name == lost }

// A difference is the first point at which two runs part.
type difference struct {
	at        int
	got, want observation
}

func (d *difference) String() string {
	got, want := d.got.reply.String(), d.want.reply.String()
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	if same > 200 {
		got, want = "..."+got[same-150:], "..."+want[same-150:]
	}
	return fmt.Sprintf("at %s> %.200s%s\n ours: %.900s\nRedis: %.400s", roleNames[d.want.conn], spell(d.want.args), d.want.source, got, want)
}

// A verdict is on one run of ours. That run is never repeated, so a fault that shows once counts.
type verdict struct {
	*difference      // nil if we agreed with the first Redis
	redis       run  // the run that is most like ours
	setAside    bool // the difference is Redis's own doing
	dissenters  int  // how many witnesses disagreed with the first Redis
}

// judge sets a difference aside only if a witness that disagrees with the first Redis agrees with
// us from the first reply to the last. One that is merely different excuses nothing.
func judge(ours, redis run, witness func(i int) run) verdict {
	v := verdict{difference: firstDifference(ours, redis), redis: redis}
	if v.difference == nil || ours.lost() {
		return v
	}
	for i := range *witnesses {
		other := witness(i)
		if other.lost() && redis.lost() { // the episode breaks Redis, and should not be drawn
			break
		}
		if firstDifference(other, redis) == nil {
			continue
		}
		v.dissenters++
		d := firstDifference(ours, other)
		if d == nil {
			v.redis, v.setAside = other, true
			break
		}
		if d.at > v.at {
			v.difference, v.redis = d, other
		}
	}
	return v
}
