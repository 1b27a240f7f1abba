package cluster

import (
	"flag"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

var record = flag.Bool("record", false, "rewrite the replies in testdata from a real Redis cluster")

// A request is a line such as "4b> GET k ~grep PATTERN": a node, a letter for another connection to it, and words. Without
// words it waits for a message. The next line is the reply, cut to the sorted matches of any pattern. Gossip takes time, so
// after "?" in place of ">" the request is repeated until the reply is the one written. $idN and $portN are node N's.
var request = regexp.MustCompile(`^((\d)[a-z]?)([>?])(.*?)(?: ~grep (.*))?$`)

func TestConversation(t *testing.T) {
	const path = "testdata/conversation.txt"
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var addrs []string
	if *record {
		for _, node := range startRedis(t, 1) {
			addrs = append(addrs, node.Addr)
		}
	} else {
		addrs = server.RunCluster(t, 3, 1).Addrs()
	}
	var names []string
	for i, addr := range addrs {
		_, port, _ := net.SplitHostPort(addr)
		names = append(names, fmt.Sprint("$id", i), wire.Dial(t, addr).Must(t, "CLUSTER", "MYID").Text, fmt.Sprint("$port", i), port)
	}
	expand := strings.NewReplacer(names...)
	slices.Reverse(names)
	abbreviate := strings.NewReplacer(names...)

	conns, lines := map[string]*wire.Conn{}, strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
	for i, line := range lines {
		m := request.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		if conns[m[1]] == nil {
			conns[m[1]] = wire.Dial(t, addrs[m[2][0]-'0'])
		}
		converse := func() string {
			if words := strings.Fields(expand.Replace(m[4])); len(words) > 0 {
				require.NoError(t, conns[m[1]].Send(words...))
			}
			reply, err := conns[m[1]].Receive()
			require.NoError(t, err)
			shown := abbreviate.Replace(reply.String())
			if m[5] == "" {
				return shown
			}
			return strings.Join(slices.Sorted(slices.Values(regexp.MustCompile(m[5]).FindAllString(shown, -1))), " | ")
		}
		if want := lines[i+1]; m[3] == "?" {
			require.Eventually(t, line, func() bool { return converse() == want })
		} else if got := converse(); *record {
			lines[i+1] = got
		} else if got != want {
			t.Errorf("%s:%d: %s\n got: %s\nwant: %s", path, i+1, line, got, want)
		}
	}
	if *record {
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o644))
	}
}
