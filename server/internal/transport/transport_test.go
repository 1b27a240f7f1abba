package transport

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
	"time"

	"github.com/tidwall/redcon"

	"github.com/understudy-db/understudy/server/internal/command"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

var drivers = map[string]func(*Transport) (net.Conn, error){
	"memory": func(t *Transport) (net.Conn, error) { return t.Dial(0) },
	"stream": func(t *Transport) (net.Conn, error) {
		near, far := net.Pipe()
		t.Adopt(far)
		return near, nil
	},
	"socket": func(t *Transport) (net.Conn, error) {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		t.Serve(l)
		return net.Dial("tcp", l.Addr().String())
	},
}

// A conversation is requests on long strings, and the replies that copies of those strings would give.
type conversation struct {
	random            *rand.Rand
	values            map[string][]byte
	requests, replies []byte
}

func (c *conversation) send(args ...string) {
	c.requests = redcon.AppendArray(c.requests, len(args))
	for _, arg := range args {
		c.requests = redcon.AppendBulkString(c.requests, arg)
	}
}

func (c *conversation) expect(reply string) { c.replies = append(c.replies, reply+"\r\n"...) }

func (c *conversation) set(key string) {
	c.values[key] = bytes.Repeat([]byte{byte(c.random.Uint32())}, resp.LendFrom+c.random.IntN(3)*40_000)
	c.send("SET", key, string(c.values[key]))
	c.expect("+OK")
}

func (c *conversation) step() {
	key, other := "a", "b"
	if c.random.IntN(2) == 0 {
		key, other = other, key
	}
	value := c.values[key]
	switch c.random.IntN(9) {
	case 0:
		c.set(key)
	case 1:
		c.send("APPEND", key, "tail")
		c.values[key] = append(value, "tail"...)
		c.expect(":" + strconv.Itoa(len(value)+4))
	case 2:
		value[7]++
		c.send("SETRANGE", key, "7", string(value[7:8]))
		c.expect(":" + strconv.Itoa(len(value)))
	case 3:
		c.send("RENAME", key, other)
		c.values[other] = value
		c.expect("+OK")
		c.set(key)
	case 4:
		c.send("GETDEL", key)
		c.replies = redcon.AppendBulk(c.replies, value)
		c.set(key)
	case 5:
		c.send("GETEX", key, "EX", "1000")
		c.send("GETEX", key, "PERSIST")
		c.replies = redcon.AppendBulk(redcon.AppendBulk(c.replies, value), value)
	case 6:
		c.send("GETEX", key, "EX", "0") // fails after it has begun its reply
		c.expect("-ERR invalid expire time in 'getex' command")
	case 7:
		c.send("GETRANGE", key, "0", "-2")
		c.replies = redcon.AppendBulk(c.replies, value[:len(value)-1])
	default:
		c.send("MGET", key, other)
		c.expect("*2")
		c.replies = redcon.AppendBulk(redcon.AppendBulk(c.replies, value), c.values[other])
	}
}

func TestLongRepliesOutliveLaterChanges(t *testing.T) {
	for name, dial := range drivers {
		t.Run(name, func(t *testing.T) {
			e := engine.New(command.Table(), config.Default(), nil)
			transport := New(e)
			defer transport.Close()
			defer e.Close()
			conn, err := dial(transport)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = conn.Close() }()
			_ = conn.SetDeadline(time.Now().Add(time.Minute))
			c := conversation{random: rand.New(rand.NewPCG(1, 2)), values: map[string][]byte{}}
			c.set("a")
			c.set("b")
			c.send("SETRANGE", "ballast", "4000000", "x") // so that freed pages are kept, and used again
			c.expect(":4000001")
			for round := range 20 {
				for range round * round {
					c.step()
				}
				if _, err := conn.Write(c.requests); err != nil {
					t.Fatal(err)
				}
				got := make([]byte, len(c.replies))
				if _, err := io.ReadFull(conn, got); err != nil || !bytes.Equal(got, c.replies) {
					t.Fatalf("round %d: the replies are not those of the model (%v)", round, err)
				}
				c.requests, c.replies = c.requests[:0], c.replies[:0]
			}
		})
	}
}
