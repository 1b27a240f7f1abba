package reliability

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// A victim is the binary under a cap on its address space, which it dies of if it allocates too much.
type victim struct {
	*process.Server
	t *testing.T
	// big is the size of a string that the server should store and send, but not many times over.
	big int
}

// The quick size names a small budget. The full size leaves the server to find its own from the cap.
func startVictim(t *testing.T, binary string, descriptors int) victim {
	wrapper := filepath.Join(t.TempDir(), "capped")
	script := fmt.Sprintf("#!/bin/sh\nulimit -v %d && ulimit -n %d && exec '%s' \"$@\"\n", size(3<<10, 6<<10)<<10, descriptors, binary)
	if err := os.WriteFile(wrapper, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	budget := strconv.Itoa(size(96*mb, 0))
	v := victim{process.Start(t, wrapper, "--memory-budget", budget, "--maxclients", "10010"), t, size(8*mb, 512*mb)}

	bystander, stop, outcome := v.dial(), make(chan struct{}), make(chan error)
	bystander.Must(t, "PING")
	var longest time.Duration
	go func() {
		for {
			start := time.Now()
			reply, err := bystander.Do("PING")
			if longest = max(longest, time.Since(start)); err == nil && reply.Text != "PONG" && !strings.HasPrefix(reply.Text, "BUSY") {
				err = errors.New(reply.Text)
			}
			select {
			case <-stop:
				outcome <- err
				return
			case <-time.After(5 * time.Millisecond):
				if err != nil {
					outcome <- err
					return
				}
			}
		}
	}()
	t.Cleanup(func() {
		close(stop)
		if err := <-outcome; err != nil {
			t.Errorf("another client was not served: %v\n%.2000s", err, v.Log())
		}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", v.Pid()))
		t.Logf("%s; the longest PING took %v", regexp.MustCompile(`VmHWM:.*`).Find(status), longest.Round(time.Millisecond))
	})
	return v
}

func (v victim) dial() *wire.Conn {
	c := v.Dial(v.t)
	c.Patience = 2 * time.Minute
	return c
}

// expect sends inline commands together, and demands that the last one's reply has want in it.
func (v victim) expect(want string, lines ...string) {
	v.t.Helper()
	c := v.dial()
	defer func() { _ = c.Close() }()
	_, _ = io.WriteString(c, strings.Join(lines, "\r\n")+"\r\n") // the server may close before it has read all
	got := "closed"
	for range lines {
		reply, err := c.Receive()
		if got = reply.String(); os.IsTimeout(err) {
			got = "stuck"
			break
		} else if err != nil {
			got = "closed"
			break
		}
	}
	if !strings.Contains(got, want) {
		v.t.Errorf("%.80q gave %.200s, want %s", lines[len(lines)-1], got, want)
	}
}

func (v victim) grow(key string) string { return fmt.Sprintf("SETRANGE %s %d x", key, v.big-1) }

// bigField makes a value that a reply has to copy. A long string is only lent.
func (v victim) bigField() string {
	return fmt.Sprintf(`EVAL "return redis.call('hset', 'h', 'big', ('x'):rep(%d))" 0`, max(v.big/4, 12*mb))
}

func transaction(lines []string) []string {
	return slices.Concat([]string{"MULTI"}, lines, []string{"EXEC"})
}

// await waits until a field of INFO has reached n.
func (v victim) await(field string, n int) {
	v.t.Helper()
	c, pattern, got := v.dial(), regexp.MustCompile(field+`:(\d+)`), 0
	for end := time.Now().Add(c.Patience); got < n; time.Sleep(5 * time.Millisecond) {
		if got, _ = strconv.Atoi(pattern.FindStringSubmatch(c.Must(v.t, "INFO").Text)[1]); time.Now().After(end) {
			v.t.Fatalf("%s is %d, want %d", field, got, n)
		}
	}
}

var abuses = map[string]func(victim){
	"oversized headers": func(v victim) {
		v.expect("invalid multibulk length", "*2147483648")
		v.expect("invalid bulk length", "*1\r\n$9223372036854775807")
		v.expect("invalid bulk length", "*1\r\n$-2")
		for range 200 { // each promises a gigabyte, and sends none of it
			_, _ = io.WriteString(v.dial(), "*2147483647\r\n$536870912\r\nx")
		}
		v.await("connected_clients", 200)
	},
	"endless lines": func(v victim) {
		for _, start := range []string{"", "*", "*1\r\n$"} {
			c := v.dial()
			_, err := io.WriteString(c, start)
			for sent := 0; err == nil; sent++ {
				if _, err = c.Write(bytes.Repeat([]byte("1"), mb)); sent > 1000 {
					v.t.Fatalf("a line after %q is still accepted", start)
				}
			}
		}
	},
	"a byte at a time": func(v victim) {
		c, n := v.dial(), size(1_000, 100_000)
		for _, b := range wire.AppendCommand(nil, append([]string{"RPUSH", "k"}, times(n, "<i>")...)...) {
			_, _ = c.Write([]byte{b}) // Receive notices a failure
		}
		if reply, err := c.Receive(); reply.Int() != int64(n) {
			v.t.Errorf("got %v, %v", reply, err)
		}
	},
	"the largest value": func(v victim) {
		c, value := v.dial(), strings.Repeat("x", v.big)
		if c.Must(v.t, "SET", "k", value); c.Must(v.t, "GET", "k").Text != value {
			v.t.Error("it came back changed")
		}
	},
	"subscribers that never read": func(v victim) {
		const subscribers = 200
		for range subscribers {
			v.dial().Must(v.t, "SUBSCRIBE", "news")
		}
		c, message := v.dial(), strings.Repeat("x", 4*mb)
		for sent := 0; c.Must(v.t, "PUBLISH", "news", message).Int() > 0; sent++ {
			if sent > 100 {
				v.t.Fatal("they are still subscribed")
			}
		}
		v.await("client_output_buffer_limit_disconnections", subscribers)
	},
	"monitors that never read": func(v victim) {
		for range 50 {
			v.dial().Must(v.t, "MONITOR")
		}
		v.expect("(nil)", `EVAL "local s = ('x'):rep(2^20) for i = 1, `+strconv.Itoa(size(20, 200))+` do redis.call('exists', s) end" 0`)
		v.await("client_output_buffer_limit_disconnections", 40)
	},
	"readers that never read": func(v victim) {
		v.expect("integer", v.bigField())
		for range 60 {
			_ = v.dial().Send("HGET", "h", "big") // await notices a failure
		}
		v.await("client_output_buffer_limit_disconnections", 30)
	},
	"readers that keep old values alive": func(v victim) {
		if !*full {
			v.t.Skip("only the process's heap shows them, and it has to be filled")
		}
		v.expect("integer", fmt.Sprintf("SETRANGE k %d x", v.big/4))
		for range 100 {
			c := v.dial()
			if err := c.Send("GET", "k"); err != nil || !c.Ready(c.Patience) {
				v.t.Fatalf("GET was not answered (%v)", err)
			}
			if reply, _ := v.dial().Do("APPEND", "k", "x"); strings.Contains(reply.Text, overBudget) {
				return
			}
		}
		v.t.Error("APPEND is still served")
	},
	"huge replies": func(v victim) {
		v.expect("integer", v.grow("k"), v.bigField(), "SADD s a", "ZADD z 1 a")
		v.expect("closed", "HMGET h"+strings.Repeat(" big", 1000))
		v.expect("closed", transaction(times(1000, "HGET h big"))...)
		v.expect("output limit", `EVAL "return redis.call('mget', unpack(KEYS))" 20`+strings.Repeat(" k", 20))
		v.expect("output limit", `EVAL "local t = {1} for i = 1, 40 do t = {t, t} end return t" 0`)
		for _, draw := range []string{"SRANDMEMBER s", "HRANDFIELD h", "ZRANDMEMBER z"} {
			v.expect("output limit", draw+" -4000000000")
		}
	},
	"huge replies of integers": func(v victim) {
		v.expect("integer", times(10, "RPUSH l"+strings.Repeat(" a", 20_000))...)
		v.expect("closed", transaction(times(size(60, 1000), "LPOS l a COUNT 0"))...)
	},
	"huge offsets": func(v victim) {
		v.expect("maximum allowed size", "SETRANGE k 9223372036854775806 x")
		v.expect("out of range", "SETBIT k 4294967296 1")
		v.expect("out of range", "BITFIELD k SET u8 #9223372036854775807 1")
		v.expect("Insufficient memory", "SETRANGE a 1000000 x", "LCS a a")
		v.expect("integer", "ARSET array 1000000000000000 x")
		v.expect("output limit", `EVAL "return redis.call('srandmember', 'none', redis.call('sadd', 'none', 1) * -4e9)" 0`)
	},
	"many huge strings": func(v victim) {
		bit := strconv.Itoa(v.big*8 - 1)
		v.expect(overBudget, times(1000, v.grow("k<i>"))...)
		v.expect(overBudget, transaction(times(1000, "SETBIT b<i> "+bit+" 1"))...)
		v.expect(overBudget, times(1000, "BITFIELD f<i> SET u1 "+bit+" 1")...)
		v.expect("integer", "FLUSHALL", v.grow("k"))
	},
	"many copies": func(v victim) {
		v.expect("integer", v.grow("k"))
		v.expect(overBudget, transaction(times(1000, "COPY k c<i>"))...)
		v.expect(overBudget, times(1000, "BITOP NOT n<i> k")...)
	},
	"compressed payloads": func(v victim) {
		// A string of 2 GB, as one literal byte and then 24 MB of the longest references to it.
		const references = 8_000_000
		length := func(n int) string { return string(binary.BigEndian.AppendUint32([]byte{0x80}, uint32(n))) }
		body := "\xc3" + length(2+3*references) + length(1+264*references) + "\x00x" + strings.Repeat("\xe0\xff\x00", references)
		const unchecked = "\x0b\x00\x00\x00\x00\x00\x00\x00\x00\x00"
		for _, args := range [][]string{{"RESTORE", "k", "0", "\x00" + body + unchecked}, {"FUNCTION", "RESTORE", "\xf5" + body + unchecked}} {
			if reply, err := v.dial().Do(args...); !strings.Contains(reply.Text, overBudget) {
				v.t.Errorf("%s gave %v, %v", args[0], reply, err)
			}
		}
	},
	"greedy scripts": func(v victim) {
		v.expect(overBudget, `EVAL "local s = ('x'):rep(2^16) while true do redis.call('rpush', 'l', s) end" 0`)
		v.expect("memory", "FLUSHALL", `EVAL "local t = {} while true do t[#t+1] = ('x'):rep(2^20) .. #t end" 0`)
	},
	"a script that fills the data and then its own memory": func(v victim) {
		v.expect("memory", `EVAL "local s, t = ('x'):rep(2^16), {} while not tostring(redis.pcall('rpush', 'l', s)):find('table') do end`+
			` while true do t[#t+1] = {s .. #t} end" 0`)
	},
	"many stored results": func(v victim) {
		v.expect("(nil)", fmt.Sprintf(`EVAL "local s = ('x'):rep(2^10) for i = 1, %d do redis.call('sadd', 's', s .. i) end" 0`, v.big>>10))
		v.expect(overBudget, times(20, "SUNIONSTORE u<i> s")...)
		v.expect(overBudget, "SORT s BY nosort"+strings.Repeat(" GET #", 100)+" STORE l")
	},
	"many connections": func(v victim) {
		conns := make([]*wire.Conn, size(300, 10_000))
		for i := range conns {
			conns[i] = v.dial()
			_ = conns[i].Send("BLPOP", "jobs", "0") // await notices a failure
		}
		v.await("blocked_clients", len(conns))
		v.dial().Must(v.t, append([]string{"RPUSH", "jobs"}, times(len(conns), "<i>")...)...)
		for _, c := range conns {
			if reply, err := c.Receive(); len(reply.Elems) != 2 {
				v.t.Fatalf("got %v, %v", reply, err)
			}
		}
	},
}

func TestAbuse(t *testing.T) {
	binary := process.Build(t)
	for name, abuse := range abuses {
		t.Run(name, func(t *testing.T) { abuse(startVictim(t, binary, size(1000, 10_100))) })
	}
	t.Run("no descriptors left", func(t *testing.T) {
		v, conns := startVictim(t, binary, 40), make([]*wire.Conn, 100)
		for i := range conns {
			conns[i] = v.dial()
			_ = conns[i].Send("PING") // Receive notices a failure
		}
		for end := time.Now().Add(time.Minute); !strings.Contains(v.Log(), "too many open files"); time.Sleep(time.Millisecond) {
			if time.Now().After(end) {
				t.Fatal("the log does not say that descriptors ran out")
			}
		}
		for _, c := range conns { // each that leaves lets another in
			if reply, err := c.Receive(); errors.Join(err, c.Close()) != nil || reply.Text != "PONG" {
				t.Fatalf("got %v, %v", reply, err)
			}
		}
	})
}
