package config

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// This file has CONFIG refuse what package release says that an older one lacks. A file and the
// command line may still use all of it, since they set up the stand-in and not what it stands for.

func version() kind[spec.Version] {
	return kind[spec.Version]{parse: release.Parse, format: release.Name}
}

// NewUsersChannels is acl-pubsub-default, whose default depends on the release.
func (c *Config) NewUsersChannels() PubsubDefault {
	if release.ClosedChannels.In(c.RedisVersion) {
		return cmp.Or(c.ACLPubsubDefault, ResetChannels)
	}
	return cmp.Or(c.ACLPubsubDefault, AllChannels)
}

func pubsubDefaultParameter() *parameter {
	return declare("acl-pubsub-default", "", enum[PubsubDefault]("allchannels", "resetchannels"),
		func(c *Config) PubsubDefault { return c.NewUsersChannels() - AllChannels },
		func(c *Config, index PubsubDefault) { c.ACLPubsubDefault = AllChannels + index })
}

// lacks reports whether CONFIG does not know a name, which led to p, or to nil.
func (c *Config) lacks(p *parameter, name string) bool {
	return p == nil || p.module != nil && !c.Has(p.module) || c.RedisVersion < spec.Latest && !release.HasParameter(c.RedisVersion, strings.ToLower(name))
}

// refusesValue gives an older release's objection to a value, for the parameters that have gained some since.
func (c *Config) refusesValue(p *parameter, value string) error {
	if choices := release.Choices(c.RedisVersion, p.name); choices != nil {
		_, err := enum[uint8](choices...).parse(value)
		return err
	}
	if c.RedisVersion < spec.Latest && p.name == "notify-keyspace-events" {
		if taken, named := release.EventClasses(c.RedisVersion); strings.Trim(value, taken) != "" {
			return Reason("Invalid event class character. Use '" + named + "'.")
		}
	}
	return nil
}

// badValue is CONFIG SET's error for a value that p does not take.
func (c *Config) badValue(p *parameter, s Setting, cause error) error {
	if release.ManyParameters.In(c.RedisVersion) {
		return SetFailed(strings.ToLower(s.Name), cause)
	}
	text := fmt.Sprintf("Invalid argument '%s' for CONFIG SET '%s'", s.Value, s.Name)
	if p.name != "notify-keyspace-events" {
		text += " - " + strings.Replace(cause.Error(), "argument(s)", "argument", 1)
	}
	return Reason(text)
}
