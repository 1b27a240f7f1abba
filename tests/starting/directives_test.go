//go:build unix

package starting

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// Each server is asked for its directives, and then for the values that each takes.
func TestEveryDirective(t *testing.T) {
	for name, peer := range peers(t) {
		t.Run(name, func(t *testing.T) {
			c, _ := mustStart(t, peer, "")
			all, tried := directives(t, c, peer), 0
			for directive, initial := range all {
				for _, value := range append(values(t, peer, directive), initial) {
					tried++
					_, err := server.ParseArgs([]string{"--" + directive, value}, nil)
					// The most databases is a stated limit, and half a save point is a mistake that only 6.2 passes over.
					if err == nil || directive == "databases" && value == "2147483647" || directive == "save" && value == "1" {
						continue
					}
					if started, _ := start(t, peer, "", "--"+directive, value); started != nil {
						t.Errorf("it starts, and we say: %v", err)
					}
				}
			}
			if t.Logf("%d directives, %d values", len(all), tried); len(all) < 150 || tried < 2*len(all) {
				t.Error("too few were found")
			}
		})
	}
}

// directives gives a server's settings. No pattern matches a hidden one, so each word of the program's file is tried as a name.
func directives(t *testing.T, c *wire.Conn, peer string) map[string]string {
	program, err := os.ReadFile(peer)
	require.NoError(t, err)
	names := []string{"*"}
	for word := range strings.SplitSeq(string(program), "\x00") {
		if strings.Contains(word, "-") && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789-") == "" {
			names = append(names, word)
		}
	}
	all := map[string]string{}
	for _, name := range names {
		for pair := range slices.Chunk(c.Must(t, "CONFIG", "GET", name).Strings(), 2) {
			all[pair[0]] = pair[1]
		}
	}
	return all
}

var (
	choices = regexp.MustCompile(`one of the following: (.*)`)
	bounds  = regexp.MustCompile(`between (-?\d+) and (\d+)`)
)

// values gives those that a server names when it is given a wrong one: its choices, or the ends of its range.
func values(t *testing.T, peer, directive string) []string {
	// The server stops at the first fault, which is at the latest the port.
	_, complaint := start(t, peer, "", "--"+directive, "-9223372036854775807", "--port", "none")
	if m := choices.FindStringSubmatch(complaint); m != nil {
		return strings.Split(m[1], ", ")
	} else if m := bounds.FindStringSubmatch(complaint); m != nil {
		return m[1:]
	} else if strings.Contains(complaint, "'yes' or 'no'") {
		return []string{"yes", "no"}
	} else if strings.Contains(complaint, "memory") {
		return []string{"0", "1", "1000gb"}
	}
	return []string{"1"}
}
