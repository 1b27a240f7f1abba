// Package trace tests the log and the ways to get its page. The script check, beside this file, tests the page itself.
package trace

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

type client struct {
	*wire.Conn
	t *testing.T
}

func dial(t *testing.T, s *server.Server) client { return client{wire.InMemory(t, s.Dial), t} }

// send does not wait for replies. In memory, the requests have run or blocked when it returns.
func (c client) send(lines ...string) client {
	c.t.Helper()
	for _, line := range lines {
		_, err := c.Write([]byte(line + "\r\n"))
		require.NoError(c.t, err)
	}
	return c
}

func (c client) do(line string) wire.Value {
	c.t.Helper()
	reply, err := c.send(line).Receive()
	require.NoError(c.t, err)
	return reply
}

// recording runs a test on fake time, with a server that has no socket.
func recording(t *testing.T, test func(t *testing.T, s *server.Server), opts ...server.Option) {
	synctest.Test(t, func(t *testing.T) {
		test(t, server.Run(t, append(opts, server.Record(), server.Config("port", "0"))...))
	})
}

var timeColumn = regexp.MustCompile(`^ *\d+\.\d{3} ms  `)

// lines is TEST LOG TEXT without its times and padding.
func lines(t *testing.T, s *server.Server) (all []string) {
	t.Helper()
	reply, err := s.Do("TEST", "LOG", "TEXT")
	require.NoError(t, err)
	for _, line := range reply.([]any) {
		all = append(all, strings.Join(strings.Fields(timeColumn.ReplaceAllString(line.(string), "")), " "))
	}
	return all
}

func expectLines(t *testing.T, s *server.Server, want ...string) {
	t.Helper()
	if got := lines(t, s); !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// pageData is some of what a page holds.
type pageData struct {
	Title  string
	Lost   int
	Events []struct{ Args, Keys []string }
	Nodes  []struct {
		Busy    bool
		Omitted int
		Keys    []struct{ Key string }
		Waiters []struct{ Keys []string }
	}
}

func dataOf(t *testing.T, page string) (data pageData) {
	t.Helper()
	_, rest, _ := strings.Cut(page, `id="trace">`)
	text, _, _ := strings.Cut(rest, "</script>")
	require.NoError(t, json.Unmarshal([]byte(text), &data))
	return data
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
