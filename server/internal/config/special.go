package config

// This file has the kinds of value that only one or two parameters take.

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/server/internal/spec"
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
				percent, ok := parseInt(digits)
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
	return flagSet[ShutdownFlags]("default", "save", "nosave", "now", "force").
		only(func(f ShutdownFlags) bool { return f&both != both }, "shutdown options SAVE and NOSAVE can't be used simultaneously")
}

func version() kind[spec.Version] {
	known := []spec.Version{6_02_00, 7_00_00, 7_02_00, 7_04_00, 8_00_00, spec.Latest}
	short := func(v spec.Version) string { return strings.TrimSuffix(v.String(), ".0") }
	return kind[spec.Version]{
		parse: func(text string) (spec.Version, error) {
			if v, ok := spec.ParseVersion(text); ok && slices.Contains(known, v) {
				return v, nil
			}
			return 0, Reason("argument must be one of the following: " + strings.Join(mapped(known, short), ", "))
		},
		format: short,
	}
}

// baseName is the name of a file or folder within dir.
func baseName(directive, noun string) kind[string] {
	return plainText().only(
		func(name string) bool { return !strings.ContainsAny(name, `/\`) },
		Reason(directive+" can't be a path, just a "+noun))
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func checkHostname(name string) error {
	if len(name) >= 256 {
		return Reason("Hostnames must be less than 256 characters")
	}
	if strings.ContainsFunc(name, func(r rune) bool { return !isAlphanumeric(r) && r != '-' && r != '.' }) {
		return Reason("Hostnames may only contain alphanumeric characters, hyphens or dots")
	}
	return nil
}

func checkAnnouncedIP(text string) error {
	if len(text) >= 46 {
		return Reason("Hostnames for cluster-announce-ip must be less than 46 characters")
	}
	if _, err := netip.ParseAddr(text); err == nil {
		return nil
	}
	return checkHostname(text)
}

func isNodeName(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool {
		return r < 0x80 && !isAlphanumeric(r) && !strings.ContainsRune("-./_`", r)
	})
}

func isTitleTemplate(template string) bool {
	rest := strings.NewReplacer("{{", "x", "{title}", "x", "{listen-addr}", "x", "{server-mode}", "x",
		"{port}", "x", "{tls-port}", "x", "{config-file}", "x", "{unixsocket}", "x").Replace(template)
	return strings.Trim(rest, " ") != "" && !strings.Contains(rest, "{")
}

// isBytewiseLocale reports whether a locale sorts as we always do, by bytes.
func isBytewiseLocale(name string) bool {
	return name == "" || name == "C" || name == "POSIX" || strings.EqualFold(name, "C.UTF-8") || name == "C.utf8"
}

func oomScores() kind[string] {
	k := plainText().where(func(text string) error {
		words := splitWords(text)
		if len(words) != 3 {
			return errArgumentCount
		}
		for _, word := range words {
			if n, ok := parseInt(word); !ok || n < -2000 || n > 2000 {
				return Reason("Invalid oom-score-adj-values, elements must be between -2000 and 2000.")
			}
		}
		return nil
	})
	k.words, k.spell = true, nil
	return k
}

// The parameters below read or write more of a Config than one field.

func portParameter() parameter {
	p := field("port", "6379", integer[int](0, math.MaxUint16), func(c *Config) *int { return &c.Port })
	setNumber := p.set
	p.set = func(c *Config, text string) error {
		if c.PortAuto = strings.EqualFold(text, "auto"); c.PortAuto {
			text = "0"
		}
		return setNumber(c, text)
	}
	p.spell = func(c *Config) []string {
		if c.PortAuto {
			return []string{"auto"}
		}
		return []string{formatInt(c.Port)}
	}
	return p
}

func seedParameter() parameter {
	get := func(c *Config) string { return strconv.FormatUint(c.Seed, 10) }
	return parameter{
		name: "seed",
		get:  get,
		set: func(c *Config, text string) error {
			n, err := strconv.ParseUint(text, 10, 64)
			if err != nil {
				return errNotInteger
			}
			c.Seed, c.SeedGiven = n, true
			return nil
		},
		spell: func(c *Config) []string {
			if !c.SeedGiven {
				return nil
			}
			return []string{get(c)}
		},
	}
}

func dirParameter() parameter {
	get := func(c *Config) string {
		dir, _ := filepath.Abs(c.Dir) // empty, as in Redis, if the working directory is gone
		return dir
	}
	return parameter{
		name: "dir",
		get:  get,
		set: func(c *Config, text string) error {
			if text == "" {
				return Reason("No such file or directory")
			}
			dir, err := filepath.Abs(c.Path(text))
			if err != nil {
				return err
			}
			info, err := os.Stat(dir)
			if err != nil {
				return SystemReason(err)
			}
			if !info.IsDir() {
				return Reason("Not a directory")
			}
			c.Dir = dir
			return nil
		},
		spell: func(c *Config) []string { return []string{quote(get(c))} },
	}
}

// SystemReason returns the cause of a failed system call as C programs word it.
func SystemReason(err error) error {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		err = cause
	}
	text := err.Error()
	return Reason(strings.ToUpper(text[:1]) + text[1:])
}

// bufferLimitParameter changes only the classes that a value names.
func bufferLimitParameter() parameter {
	describe := func(c *Config, replica string, size func(uint64) string) []string {
		var lines []string
		for class, name := range [...]string{"normal", replica, "pubsub"} {
			limit := c.ClientOutputBufferLimit[class]
			lines = append(lines, fmt.Sprintf("%s %s %s %d", name, size(uint64(limit.Hard)), size(uint64(limit.Soft)), limit.SoftSeconds))
		}
		return lines
	}
	return parameter{
		name:    "client-output-buffer-limit",
		initial: "normal 0 0 0 replica 256mb 64mb 60 pubsub 32mb 8mb 60",
		traits:  manyWords,
		set:     setBufferLimits,
		get:     func(c *Config) string { return strings.Join(describe(c, "slave", anyMemory().format), " ") },
		spell:   func(c *Config) []string { return describe(c, "replica", spellMemory) },
	}
}

func setBufferLimits(c *Config, text string) error {
	words := splitWords(text)
	if len(words)%4 != 0 {
		return Reason("Wrong number of arguments in buffer limit configuration.")
	}
	for group := range slices.Chunk(words, 4) {
		var class ClientClass
		switch strings.ToLower(group[0]) {
		case "normal":
			class = ClassNormal
		case "replica", "slave":
			class = ClassReplica
		case "pubsub":
			class = ClassPubsub
		default:
			return Reason("Invalid client class specified in buffer limit configuration.")
		}
		hard, err1 := parseMemory(group[1])
		soft, err2 := parseMemory(group[2])
		seconds, err3 := strconv.ParseInt(group[3], 10, 64)
		if err1 != nil || err2 != nil || err3 != nil || seconds < 0 {
			return Reason("Error in hard, soft or soft_seconds setting in buffer limit configuration.")
		}
		c.ClientOutputBufferLimit[class] = BufferLimit{int64(min(hard, math.MaxInt64)), int64(min(soft, math.MaxInt64)), Seconds(seconds)}
	}
	return nil
}

func checkSparseKmax(c *Config) error {
	if c.ArraySparseKmax != 0 && c.ArraySparseKmax <= c.ArraySparseKmin {
		return Reason("array-sparse-kmax must be greater than array-sparse-kmin when non-zero")
	}
	return nil
}

func checkSparseKmin(c *Config) error {
	if checkSparseKmax(c) != nil {
		return Reason("array-sparse-kmin must be less than array-sparse-kmax")
	}
	return nil
}
