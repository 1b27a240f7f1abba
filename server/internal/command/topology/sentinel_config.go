package topology

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/glob"
	"github.com/understudy-db/understudy/server/internal/sentinel"
)

// A sentinelOption is a parameter of SENTINEL CONFIG, bound to one sentinel's value.
type sentinelOption struct {
	name, value string
	// parse returns the function that makes the change, or nil for a bad value.
	parse func(value string) (apply func())
}

func textOption(name string, field *string) sentinelOption {
	return sentinelOption{name, *field, func(value string) func() { return func() { *field = value } }}
}

func flagOption(name string, field *bool) sentinelOption {
	now := "no"
	if *field {
		now = "yes"
	}
	return sentinelOption{name, now, func(value string) func() {
		if value = strings.ToLower(value); value != "yes" && value != "no" {
			return nil
		}
		return func() { *field = value == "yes" }
	}}
}

func portOption(name string, field *int) sentinelOption {
	return sentinelOption{name, strconv.Itoa(*field), func(value string) func() {
		port, ok := datatypes.ParseInt([]byte(value))
		if !ok || port < 0 || port > math.MaxUint16 {
			return nil
		}
		return func() { *field = int(port) }
	}}
}

func logLevelOption(e *engine.Engine) sentinelOption {
	now, _ := e.Config.Get("loglevel")
	return sentinelOption{"loglevel", now, func(value string) func() {
		next, err := e.Config.With([]config.Setting{{Name: "loglevel", Value: value}}, true)
		if err != nil {
			return nil
		}
		return func() {
			e.Config.LogLevel = next.LogLevel
			e.Log.SetLevel(next.LogLevel)
		}
	}}
}

// SENTINEL CONFIG GET parameter [parameter ...] | SET parameter value [parameter value ...]
func sentinelConfig(c *call, s *sentinel.Sentinel) error {
	options := []sentinelOption{
		flagOption("resolve-hostnames", &s.ResolveHostnames), flagOption("announce-hostnames", &s.AnnounceHostnames),
		textOption("announce-ip", &s.AnnounceIP), portOption("announce-port", &s.AnnouncePort),
		textOption("sentinel-user", &s.User), textOption("sentinel-pass", &s.Password), logLevelOption(c.Engine),
	}
	switch action := strings.ToLower(c.Args.Text()); {
	case action == "get":
		return sentinelConfigGet(c, options)
	case action == "set" && len(c.Args.All()) > 4:
		return sentinelConfigSet(c, options)
	}
	return engine.Error("ERR Only SENTINEL CONFIG GET <param> [<param> <param> ...] / SET <param> <value> [<param> <value> ...] are supported.")
}

func sentinelConfigGet(c *call, unsaid []sentinelOption) error {
	f := handler.BeginFields(c)
	for c.Args.More() {
		pattern := []byte(strings.ToLower(c.Args.Text()))
		unsaid = slices.DeleteFunc(unsaid, func(o sentinelOption) bool {
			matches := glob.Match(pattern, []byte(o.name))
			if matches {
				f.Name(o.name).Text(o.value)
			}
			return matches
		})
	}
	return f.End()
}

// sentinelConfigSet makes every change, or none.
func sentinelConfigSet(c *call, options []sentinelOption) error {
	words := c.Args.All()
	for i := c.Args.Pos(); i+1 < len(words); i += 2 {
		if strings.EqualFold(string(words[i]), "sentinel-pass") {
			c.Redact(i + 1)
		}
	}
	changes := map[int]func(){}
	for c.Args.More() {
		name := string(handler.CString(c.Args.Bytes()))
		i := slices.IndexFunc(options, func(o sentinelOption) bool { return strings.EqualFold(o.name, name) })
		switch {
		case i < 0:
			return engine.Errorf("ERR Invalid argument '%s' to SENTINEL CONFIG SET", name)
		case changes[i] != nil:
			return engine.Errorf("ERR Duplicate argument '%s' to SENTINEL CONFIG SET", name)
		case !c.Args.More():
			return engine.Errorf("ERR Missing argument '%s' value", name)
		}
		value := c.Args.Bytes()
		if changes[i] = options[i].parse(string(value)); changes[i] == nil {
			return engine.Errorf("ERR Invalid value '%s' to SENTINEL CONFIG SET '%s'", handler.CString(value), name)
		}
	}
	for _, apply := range changes {
		apply()
	}
	return c.Reply.OK()
}
