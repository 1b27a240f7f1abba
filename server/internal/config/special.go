package config

import (
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/internal/decimal"
)

const maxBindAddresses = 16

func bindAddresses() kind[[]string] {
	return kind[[]string]{
		words: true,
		parse: func(text string) ([]string, error) {
			addrs := strings.Fields(text)
			if len(addrs) > maxBindAddresses {
				return nil, Reason("Too many bind addresses specified.")
			}
			return addrs, nil
		},
		format: func(addrs []string) string { return strings.Join(addrs, " ") },
		spell:  func(addrs []string) []string { return []string{spellWords(addrs)} },
	}
}

// spellWords writes a line's arguments, quoting those that need it. No
// arguments are written as one empty one.
func spellWords(words []string) string {
	if len(words) == 0 {
		return `""`
	}
	return joinWords(words, func(word string) string {
		if quoted := quote(word); word == "" || len(quoted) > len(word)+2 || strings.ContainsAny(word, " '") {
			return quoted
		}
		return word
	})
}

func permissions() kind[fs.FileMode] {
	return kind[fs.FileMode]{
		parse: func(text string) (fs.FileMode, error) {
			n, err := strconv.ParseInt(text, 8, 64)
			if err != nil {
				return 0, Reason("argument couldn't be parsed as an octal number")
			}
			if n < 0 || n > 0o777 {
				return 0, Reason("argument must be between 0 and 777 inclusive")
			}
			return fs.FileMode(n), nil
		},
		format: func(mode fs.FileMode) string { return strconv.FormatUint(uint64(mode), 8) },
	}
}

// memoryOrPercent holds a percentage as its negative.
func memoryOrPercent() kind[int64] {
	return kind[int64]{
		parse: func(text string) (int64, error) {
			size, err := parseMemory(text)
			n := int64(size)
			if err != nil {
				digits, isPercent := strings.CutSuffix(text, "%")
				percent, ok := decimal.ParseInt([]byte(digits))
				if !isPercent || !ok || percent < 0 {
					return 0, Reason("argument must be a memory or percent value")
				}
				n = -percent
			}
			if n < -100 {
				return 0, Reason("percentage argument must be less or equal to 100")
			}
			return n, nil
		},
		format: func(n int64) string {
			if n < 0 {
				return formatInt(-n) + "%"
			}
			return formatInt(n)
		},
	}
}

func events() kind[Events] {
	return kind[Events]{
		parse:  parseEvents,
		format: Events.String,
		spell: func(e Events) []string {
			if e&EventAll == EventAll {
				return []string{quote("A" + (e &^ EventAll).letters())}
			}
			return []string{quote(e.letters())}
		},
	}
}

func savePoints() kind[[]SavePoint] {
	const errInvalid Reason = "Invalid save parameters"
	format := func(p SavePoint) string { return fmt.Sprint(p.Seconds, p.Changes) }
	return kind[[]SavePoint]{
		words: true,
		parse: func(text string) ([]SavePoint, error) {
			words := splitWords(text)
			if len(words)%2 != 0 {
				return nil, errInvalid
			}
			var points []SavePoint
			for pair := range slices.Chunk(words, 2) {
				seconds, err1 := strconv.ParseInt(pair[0], 10, 64)
				changes, err2 := strconv.ParseInt(pair[1], 10, 64)
				if err1 != nil || err2 != nil || seconds < 1 || changes < 0 {
					return nil, errInvalid
				}
				points = append(points, SavePoint{Seconds(seconds), changes})
			}
			return points, nil
		},
		format: func(points []SavePoint) string { return joinWords(points, format) },
		spell: func(points []SavePoint) []string {
			if len(points) == 0 {
				return []string{`""`}
			}
			return mapped(points, format)
		},
	}
}

func percentiles() kind[[]float64] {
	return kind[[]float64]{
		words: true,
		parse: func(text string) ([]float64, error) {
			var list []float64
			for _, word := range splitWords(text) {
				p, err := strconv.ParseFloat(word, 64)
				if err != nil || math.IsNaN(p) {
					return nil, Reason("Invalid latency-tracking-info-percentiles parameters")
				}
				if p < 0 || p > 100 {
					return nil, Reason("latency-tracking-info-percentiles parameters should sit between [0.0,100.0]")
				}
				list = append(list, p)
			}
			return list, nil
		},
		format: func(list []float64) string { return joinWords(list, FormatPercentile) },
		spell:  func(list []float64) []string { return []string{spellWords(mapped(list, FormatPercentile))} },
	}
}

// FormatPercentile writes p as CONFIG GET and INFO do: to six places, less trailing zeros.
func FormatPercentile(p float64) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(p, 'f', 6, 64), "0"), ".")
}

func endpoint() kind[Endpoint] {
	return kind[Endpoint]{
		words: true,
		parse: func(text string) (Endpoint, error) {
			if text == "" || strings.EqualFold(text, "no one") {
				return Endpoint{}, nil
			}
			words := splitWords(text)
			if len(words) != 2 || words[0] == "" {
				return Endpoint{}, errArgumentCount
			}
			port, err := strconv.ParseUint(words[1], 10, 16)
			if err != nil {
				return Endpoint{}, Reason("Invalid master port")
			}
			return Endpoint{words[0], int(port)}, nil
		},
		format: func(e Endpoint) string {
			if e.Host == "" {
				return ""
			}
			return e.Host + " " + formatInt(e.Port)
		},
		spell: func(e Endpoint) []string {
			if e.Host == "" {
				return nil
			}
			return []string{spellWords([]string{e.Host, formatInt(e.Port)})}
		},
	}
}

func shutdownFlags() kind[ShutdownFlags] {
	const both = ShutdownSave | ShutdownNoSave
	return only(flagSet[ShutdownFlags]("default", "save", "nosave", "now", "force"),
		func(f ShutdownFlags) bool { return f&both != both }, "shutdown options SAVE and NOSAVE can't be used simultaneously")
}

// baseName is the name of a file or folder within dir.
func baseName(directive, noun string) kind[string] {
	return only(plainText(),
		func(name string) bool { // on Windows, IsLocal also refuses D:name, a file's streams and devices such as NUL
			return !strings.ContainsAny(name, `/\`) && (filepath.IsLocal(name) || name == "" || name == "..")
		},
		Reason(directive+" can't be a path, just a "+noun))
}

func oomScores() kind[string] {
	k := where(plainText(), func(text string) error {
		words := splitWords(text)
		if len(words) != 3 {
			return errArgumentCount
		}
		for _, word := range words {
			if n, ok := decimal.ParseInt([]byte(word)); !ok || n < -2000 || n > 2000 {
				return Reason("Invalid oom-score-adj-values, elements must be between -2000 and 2000.")
			}
		}
		return nil
	})
	k.words, k.spell = true, nil
	return k
}
