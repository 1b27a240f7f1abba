package differential

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A role is one of the connections that each server has.
type role int

const (
	worker1 role = iota
	worker2
	waiter1
	waiter2
	listener // subscribes and tracks keys
	events   // hears keyspace events
	control  // resets the server, releases waiters and reads the data back
	roles
)

var roleNames = [roles]string{"a", "b", "w1", "w2", "sub", "events", ""}

// An episode is a conversation that starts from an empty server. Any of its steps and
// calls can be left out without making another hang or race, which shrinking relies on.
type episode struct {
	steps        []step
	resp3        [roles]bool
	compact      bool // no collection becomes a hash table
	tiny         bool // encodings change at tinyThresholds
	crossRestore bool
	release      release
}

// A step is some calls on one connection: bare, in one MULTI, or each through a script.
type step struct {
	conn   role
	calls  []call
	multi  bool
	script string
}

// has reports whether the step calls a command.
func (s step) has(name string) bool {
	return slices.ContainsFunc(s.calls, func(c call) bool { return c.name == name })
}

// calls counts the commands that were drawn for the episode.
func (e episode) calls() (n int) {
	for _, s := range e.steps {
		n += len(s.calls)
	}
	return n
}

// thresholds are the only settings that the fuzzer changes: name, default and tiny value. Every release knows the names with "ziplist".
var thresholds = [][3]string{
	{"hash-max-ziplist-entries", "512", "4"}, {"hash-max-ziplist-value", "64", "20"},
	{"set-max-intset-entries", "512", "5"}, {"set-max-listpack-entries", "128", "4"}, {"set-max-listpack-value", "64", "20"},
	{"zset-max-ziplist-entries", "128", "4"}, {"zset-max-ziplist-value", "64", "20"},
	{"list-max-ziplist-size", "-2", "4"}, {"stream-node-max-entries", "100", "3"}, {"hll-sparse-max-bytes", "3000", "40"},
}

// A request is one command as it is sent, and the call whose reply it brings.
type request struct {
	call
	sent []string
}

func plain(c call) request { return request{c, c.args} }

// appendRequests spells a step out, adding what keeps the two servers' data the same.
func (s step) appendRequests(all []request) []request {
	all = slices.Grow(all, len(s.calls))
	if s.multi {
		all = append(all, plain(fixed("MULTI")))
	}
	for _, c := range s.calls {
		if c.name == "xadd" && slices.Contains(c.args[1:], "*") { // an automatic ID must not come from the clock
			all = append(all, plain(fixed("XADD", c.args[1], futureID, "f", "v")))
		}
		if key, ok := c.lexicalKey(); ok { // a range of members is specified only where all scores are equal
			all = append(all, plain(fixed("ZUNIONSTORE", key, "1", key, "WEIGHTS", "0")))
		}
		if before, ok := c.sortable(); ok {
			all = append(all, plain(before))
		}
		if s.script == "" {
			all = append(all, plain(c))
		} else {
			all = append(all, request{c, append([]string{"EVAL", s.script, "0"}, c.args...)})
		}
		if c.name == "spop" && len(c.args) > 1 { // what is left is a matter of chance
			all = append(all, plain(fixed("SCARD", c.args[1])), plain(fixed("DEL", c.args[1])))
		}
		if key, ok := c.distancesKey(); ok { // their last digit depends on the C library's sine
			all = append(all, plain(fixed("ZRANGE", key, "0", "-1")), plain(fixed("DEL", key)))
		}
	}
	if s.multi {
		all = append(all, plain(fixed("EXEC")))
	}
	return all
}

// distancesKey returns the key in which the call stores distances.
func (c call) distancesKey() (string, bool) {
	if !strings.HasPrefix(c.name, "geo") {
		return "", false
	}
	for i, arg := range slices.Backward(c.args) {
		if strings.EqualFold(arg, "STOREDIST") {
			if c.name == "geosearchstore" || i == len(c.args)-1 {
				return c.args[1], true
			}
			return c.args[i+1], true
		}
	}
	return "", false
}

// lexicalKey returns the sorted set in which the call looks for a range of members.
func (c call) lexicalKey() (string, bool) {
	if c.name[0] != 'z' || len(c.args) < 4 || !strings.Contains(c.name, "lex") && !hasWord(c.args, "BYLEX") {
		return "", false
	} else if c.name == "zrangestore" {
		return c.args[2], true
	}
	return c.args[1], true
}

var plainWord = regexp.MustCompile(`^[\w(\[*+#>=.-][\w(\[\]*+#>=.:?-]*$`)

func spell(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if len(arg) > 19 && strings.Trim(arg, arg[:1]) == "" {
			arg = fmt.Sprintf("%q*%d", arg[:1], len(arg))
		} else if !plainWord.MatchString(arg) {
			arg = strconv.Quote(arg)
		}
		words[i] = arg
	}
	return strings.Join(words, " ")
}

// transcript writes the episode in the notation of tests/transcripts, without replies.
// It ends with what showed the difference, if that was no step of its own.
func (e episode) transcript(shown observation) string {
	var b strings.Builder
	b.WriteString("config databases 2\nconfig proto-max-bulk-len 1mb\n")
	if e.release != "" {
		fmt.Fprintf(&b, "config redis-version %s\n", e.release)
	}
	for _, t := range e.release.thresholds() {
		if e.tiny {
			fmt.Fprintf(&b, "config %s %s\n", t[0], t[2])
		}
	}
	if shown.conn == events {
		fmt.Fprintf(&b, "config notify-keyspace-events %s\nevents> PSUBSCRIBE %s\n", e.release.eventClasses(), eventPattern)
	}
	var open [roles]bool
	for _, s := range e.steps {
		name := roleNames[s.conn]
		if open[s.conn] && (s.conn == waiter1 || s.conn == waiter2) {
			fmt.Fprintf(&b, "close %s\n", name)
			open[s.conn] = false
		}
		if !open[s.conn] && e.resp3[s.conn] {
			fmt.Fprintf(&b, "%s> HELLO 3 ~type\n", name)
		}
		open[s.conn] = true
		for _, r := range s.appendRequests(nil) {
			fmt.Fprintf(&b, "%s> %s\n", name, spell(r.sent))
		}
	}
	if shown.conn == control {
		fmt.Fprintf(&b, "> SELECT %d\n> %s\n", shown.db, spell(shown.args))
	}
	return b.String()
}
