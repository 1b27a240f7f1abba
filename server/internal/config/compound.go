package config

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// These parameters read or write more of a Config than one field.

// portParameter is a port that may also be "auto".
func portParameter(name, initial string, at func(*Config) (port *int, auto *bool)) *parameter {
	p := field(name, initial, integer[int](0, math.MaxUint16), func(c *Config) *int {
		port, _ := at(c)
		return port
	})
	setNumber := p.set
	p.set = func(c *Config, text string) error {
		_, auto := at(c)
		if *auto = strings.EqualFold(text, "auto"); *auto {
			text = "0"
		}
		return setNumber(c, text)
	}
	p.spell = func(c *Config) []string {
		port, auto := at(c)
		if *auto {
			return []string{"auto"}
		}
		return []string{formatInt(*port)}
	}
	return p
}

func seedParameter() *parameter {
	get := func(c *Config) string { return strconv.FormatUint(c.Seed, 10) }
	return &parameter{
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

func dirParameter() *parameter {
	get := func(c *Config) string {
		dir, _ := filepath.Abs(c.Dir) // empty, as in Redis, if the working directory is gone
		return dir
	}
	return &parameter{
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

// bufferLimitParameter changes only the classes that a value names.
func bufferLimitParameter() *parameter {
	describe := func(c *Config, replica string, size func(uint64) string) []string {
		var lines []string
		for class, name := range [...]string{"normal", replica, "pubsub"} {
			limit := c.ClientOutputBufferLimit[class]
			lines = append(lines, fmt.Sprintf("%s %s %s %d", name, size(uint64(limit.Hard)), size(uint64(limit.Soft)), limit.SoftSeconds))
		}
		return lines
	}
	return &parameter{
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
