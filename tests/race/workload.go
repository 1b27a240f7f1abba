//go:build linux

package main

import (
	"crypto/sha1"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// A workload is one block of the workload file, whose head gives the format.
type workload struct {
	name              string
	clients, pipeline int
	distinct          int // commands encoded ahead, over all clients
	client            int // whose commands are being encoded
	script            string
	named             map[string]string // words that stand for any bytes
	setup             []repeated
	run               []template
}

type repeated struct {
	times   int
	command template
}

// A template is a command whose words are runs of text and placeholders.
type template [][]piece

type piece struct {
	kind    string // "" for text
	text    string
	n, most int
}

var placeholder = regexp.MustCompile(`\{(i|mod|div|add|rand|pick|bytes|client|next|sha):?(\d*)-?(\d*)\}`)

func readWorkloads(path string) ([]*workload, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var all []*workload
	w := &workload{}
	for line := range strings.Lines(string(text)) {
		word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch word {
		case "", "#":
		case "workload":
			w = &workload{distinct: 200_000}
			if n, _ := fmt.Sscan(rest, &w.name, &w.clients, &w.pipeline, &w.distinct); n == 0 {
				return nil, fmt.Errorf("workload without a name")
			}
			all = append(all, w)
		case "script":
			w.script += rest + "\n"
		case "setup":
			if err := w.addSetup(rest); err != nil {
				return nil, err
			}
		case "run":
			w.run = append(w.run, w.parse(rest))
		default:
			return nil, fmt.Errorf("unknown line %q", line)
		}
	}
	return all, nil
}

// addSetup takes "TIMES COMMAND".
func (w *workload) addSetup(step string) error {
	count, command, _ := strings.Cut(step, " ")
	times, err := strconv.Atoi(count)
	if err != nil {
		return fmt.Errorf("%s: %w", w.name, err)
	}
	w.setup = append(w.setup, repeated{times, w.parse(command)})
	return nil
}

func (w *workload) parse(command string) (t template) {
	for word := range strings.FieldsSeq(command) {
		if text, ok := w.named[word]; ok {
			t = append(t, []piece{{text: text}})
			continue
		}
		var pieces []piece
		at := 0
		for _, m := range placeholder.FindAllStringSubmatchIndex(word, -1) {
			p := piece{kind: word[m[2]:m[3]]}
			p.n, _ = strconv.Atoi(word[m[4]:m[5]])
			p.most, _ = strconv.Atoi(word[m[6]:m[7]])
			if p.kind == "sha" {
				p = piece{text: fmt.Sprintf("%x", sha1.Sum([]byte(w.script)))}
			}
			pieces = append(pieces, piece{text: word[at:m[0]]}, p)
			at = m[1]
		}
		t = append(t, append(pieces, piece{text: word[at:]}))
	}
	return t
}

// encode appends the command as RESP; i is the repeat count in setup, and the client's count of cycles in run.
func (w *workload) encode(out []byte, t template, i int, random *rand.Rand) []byte {
	out = append(strconv.AppendInt(append(out, '*'), int64(len(t)), 10), "\r\n"...)
	var word []byte
	for _, pieces := range t {
		word = word[:0]
		for _, p := range pieces {
			number := i
			switch p.kind {
			case "":
				word = append(word, p.text...)
				continue
			case "bytes":
				n := p.n
				if p.most > n {
					n += random.IntN(p.most - n + 1)
				}
				for range n {
					word = append(word, byte('a'+random.IntN(26)))
				}
				continue
			case "mod":
				number = i % p.n
			case "div":
				number = i / p.n
			case "add":
				number = i + p.n
			case "pick":
				number = rand.New(rand.NewPCG(uint64(i), uint64(w.client))).IntN(p.n)
			case "client":
				number = w.client
			case "rand":
				number = random.IntN(p.n)
			case "next":
				number = (w.client + 1) % w.clients
			}
			word = strconv.AppendInt(word, int64(number), 10)
		}
		out = append(strconv.AppendInt(append(out, '$'), int64(len(word)), 10), "\r\n"...)
		out = append(append(out, word...), "\r\n"...)
	}
	return out
}

// batches encodes, for each client, the pipelines that it will send in a cycle.
func (w *workload) batches() [][][]byte {
	random := rand.New(rand.NewPCG(1, 2))
	all := make([][][]byte, w.clients)
	for client := range all {
		w.client = client
		for sent := 0; sent*w.clients < w.distinct || sent%len(w.run) != 0; {
			var batch []byte
			for range w.pipeline {
				batch = w.encode(batch, w.run[sent%len(w.run)], sent/len(w.run), random)
				sent++
			}
			all[client] = append(all[client], batch)
		}
	}
	return all
}
