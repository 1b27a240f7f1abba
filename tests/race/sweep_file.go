//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/tests/internal/wire"
)

// commandsFile is the sweep's input, whose head gives the format.
//
//go:embed commands.txt
var commandsFile string

// A group is some data, and the lines to time on it.
type group struct {
	name    string
	prepare []string // its text, setup and reply lines, in order
	lines   []string
	skipped []string // patterns of command names
}

func readGroups(text string) (groups []*group) {
	g := &group{}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch word, rest, _ := strings.Cut(line, " "); word {
		case "", "#":
		case "group":
			g = &group{name: rest}
			groups = append(groups, g)
		case "text", "setup", "reply":
			g.prepare = append(g.prepare, line)
		case "skip":
			g.skipped = append(g.skipped, strings.Fields(rest)...)
		default:
			g.lines = append(g.lines, line)
		}
	}
	return groups
}

var (
	sizeMark   = regexp.MustCompile(`\$n(?:([*/])(\d+))?`)
	repeatMark = regexp.MustCompile(`<(\d+) ([^>]*)>`)
)

// sized reports whether the group depends on the size.
func (g *group) sized() bool {
	return slices.ContainsFunc(slices.Concat(g.prepare, g.lines), sizeMark.MatchString)
}

// expand writes out a line's sizes and repeats.
func expand(line string, size int) string {
	line = sizeMark.ReplaceAllStringFunc(line, func(mark string) string {
		m := sizeMark.FindStringSubmatch(mark)
		switch by := digits([]byte(m[2])); m[1] {
		case "*":
			return strconv.Itoa(size * by)
		case "/":
			return strconv.Itoa(size / by)
		}
		return strconv.Itoa(size)
	})
	return repeatMark.ReplaceAllStringFunc(line, func(mark string) string {
		m := repeatMark.FindStringSubmatch(mark)
		var words strings.Builder
		for i := range digits([]byte(m[1])) {
			words.WriteString(strings.ReplaceAll(m[2], "#", strconv.Itoa(i)) + " ")
		}
		return words.String()
	})
}

// load gives the clients' servers the group's data and nothing else. The reference, a
// connection to one of them, answers the reply lines. The result parses the group's lines.
func (g *group) load(size int, clients []*client, reference *wire.Conn) (*workload, error) {
	w := &workload{name: g.name, named: map[string]string{}}
	for _, line := range append([]string{"setup 1 FLUSHALL"}, g.prepare...) {
		word, rest, _ := strings.Cut(expand(line, size), " ")
		name, source, _ := strings.Cut(rest, " ")
		var err error
		switch word {
		case "text":
			w.named[name], err = strconv.Unquote(source)
		case "reply":
			w.named[name], err = ask(reference, w.encode(nil, w.parse(source), 0, nil))
		case "setup":
			w.setup = nil
			err = w.addSetup(rest)
			for i := 0; i < len(clients) && err == nil; i++ {
				err = clients[i].load(w)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", line, err)
		}
	}
	return w, nil
}

func ask(conn *wire.Conn, request []byte) (string, error) {
	if _, err := conn.Write(request); err != nil {
		return "", err
	}
	reply, err := conn.Receive()
	if reply.Kind == wire.Error {
		err = fmt.Errorf("server replied %v", reply)
	}
	return reply.Text, err
}

// A cycle is a line's commands, encoded as pipelines that each repeat the whole line.
type cycle struct {
	batches           [][]byte
	repeats, commands int // in each batch
}

// cycle encodes up to count batches of up to repeats lines, and fewer if they are long.
func (w *workload) cycle(line string, repeats, count int) cycle {
	const batchBytes, allBytes = 1 << 16, 1 << 19
	var commands []template
	for command := range strings.SplitSeq(line, " ; ") {
		commands = append(commands, w.parse(command))
	}
	random := rand.New(rand.NewPCG(1, 2))
	var batches [][]byte
	for total := 0; len(batches) < count && total < allBytes; {
		var batch []byte
		for i := 0; i < repeats; i++ {
			// Commands of one line that are about {i} are about the same element.
			element := random.IntN(1 << 30)
			for _, command := range commands {
				batch = w.encode(batch, command, element, random)
			}
			if len(batches) == 0 && len(batch) > batchBytes {
				repeats = i + 1
			}
		}
		batches, total = append(batches, batch), total+len(batch)
	}
	return cycle{batches, repeats, repeats * len(commands)}
}
