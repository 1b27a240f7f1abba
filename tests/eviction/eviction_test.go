// Package eviction tests which keys each maxmemory-policy gives up. Transcripts cannot, since Redis counts other bytes.
package eviction

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

const (
	keys   = 200 // in each of the two groups
	errOOM = "(error) OOM command not allowed when used memory > 'maxmemory'."
)

// limit sets maxmemory to what is in use, less about so many keys' worth.
func limit(t *testing.T, c *wire.Conn, less int64) {
	t.Helper()
	used := c.Must(t, "MEMORY", "STATS").Get("total.allocated").Int()
	c.Must(t, "CONFIG", "SET", "maxmemory", strconv.FormatInt(used-less*1000, 10))
}

// each sends a request for every key of a group, with the key in place of K and a kilobyte in place of V.
func each(t *testing.T, c *wire.Conn, group, request string) {
	t.Helper()
	for i := range keys {
		words := strings.NewReplacer(" K", fmt.Sprint(" ", group, ":", i), " V", " "+strings.Repeat("x", 1000)).Replace(request)
		c.Must(t, strings.Fields(words)...)
	}
}

func TestEachPolicySparesWhatItValues(t *testing.T) {
	// A minute passes between the first requests and the later ones. The keys of kept are made first, and the others second.
	for policy, test := range map[string]struct{ kept, others, keptLater, othersLater string }{
		"allkeys-lru":     {"SET K V", "SET K V", "STRLEN K", "EXISTS K"},
		"allkeys-lrm":     {"SET K V", "SET K V", "SETRANGE K 0 y", "STRLEN K"},
		"allkeys-lfu":     {"SET K V", "SET K V", "TOUCH K K K K", "STRLEN K"},
		"volatile-lru":    {"SET K V", "SET K V EX 900", "EXISTS K", "STRLEN K"},
		"volatile-lfu":    {"SET K V", "SET K V EX 900", "EXISTS K", "TOUCH K K K K"},
		"volatile-random": {"SET K V", "SET K V EX 900", "EXISTS K", "STRLEN K"},
		"volatile-ttl":    {"SET K V EX 9000", "SET K V EX 900", "EXISTS K", "STRLEN K"},
	} {
		t.Run(policy, func(t *testing.T) {
			s := server.Run(t, server.Config("maxmemory-policy", policy), server.Config("seed", "1"), server.Config("lfu-log-factor", "0"))
			c := wire.InMemory(t, s.Dial)
			s.Freeze()
			each(t, c, "kept", test.kept)
			each(t, c, "other", test.others)
			s.Advance(time.Minute)
			each(t, c, "kept", test.keptLater)
			each(t, c, "other", test.othersLater)
			limit(t, c, keys/4)

			kept, others := len(c.Must(t, "KEYS", "kept:*").Elems), len(c.Must(t, "KEYS", "other:*").Elems)
			if kept != keys || others == keys || others < keys/2 {
				t.Errorf("of %d keys each, %d valued ones and %d others are left", keys, kept, others)
			}
			if info := c.Must(t, "INFO", "stats").Text; !strings.Contains(info, fmt.Sprintf("\nevicted_keys:%d\r", 2*keys-kept-others)) {
				t.Errorf("INFO miscounts them:\n%s", info)
			}
		})
	}
}

func TestWithNothingToEvictOnlyGrowthIsRefused(t *testing.T) {
	for _, policy := range []string{"noeviction", "volatile-lru"} {
		c := wire.InMemory(t, server.Run(t, server.Config("maxmemory-policy", policy)).Dial)
		each(t, c, "k", "SET K V")
		limit(t, c, keys/4)
		c.Expect(t, "SET new v", errOOM)
		c.Expect(t, "DBSIZE", fmt.Sprint("(integer) ", keys))
		c.Expect(t, "STRLEN k:0", "(integer) 1000")
		each(t, c, "k", "DEL K")
		c.Expect(t, "SET new v", "OK")
	}
}
