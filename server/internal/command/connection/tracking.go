package connection

import (
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
	"github.com/understudy-db/understudy/server/internal/tracking"
)

var trackingCommands = engine.Family{Group: "connection", ACL: spec.ACLConnection, Commands: []engine.Command{
	{Name: "client", Arity: -2, Since: 2_04_00, Summary: "Inspects and controls connections.", Subcommands: []engine.Command{
		{Name: "tracking", Arity: -3, Flags: spec.NoScript | spec.Loading | spec.Stale | spec.Sentinel, Since: 6_00_00, Run: clientTracking,
			Syntax:  "status<ON|OFF> [REDIRECT=client-id:int] [PREFIX=prefix...!] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
			Summary: "Turns on or off the news of changes to keys that this connection may have cached."},
		{Name: "caching", Arity: 3, Flags: spec.NoScript | spec.Loading | spec.Stale | spec.Sentinel, Since: 6_00_00, Run: clientCaching,
			Syntax: "mode<YES|NO>", Summary: "Opts the next command in to tracking, or out of it."},
		{Name: "trackinginfo", Arity: 2, Flags: spec.NoScript | spec.Loading | spec.Stale | spec.Sentinel, Since: 6_02_00, Run: clientTrackinginfo,
			Summary: "Describes this connection's tracking."},
		{Name: "getredir", Arity: 2, Flags: spec.NoScript | spec.Loading | spec.Stale | spec.Sentinel, Since: 6_00_00, Run: clientGetredir,
			Summary: "Gives the ID of the client that gets this connection's invalidations."},
	}},
}}

// CLIENT TRACKING ON|OFF [REDIRECT client-id] [PREFIX prefix ...] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]
func clientTracking(c *call) error {
	status := c.Args.Bytes()
	var mode tracking.Mode
	var prefixes []string
	for c.Args.More() {
		switch {
		case c.Args.Option("REDIRECT", 1):
			if mode.Redirect != 0 {
				return engine.Error("ERR A client can only redirect to a single other client")
			}
			if mode.Redirect = c.Args.Int64(); c.Engine.Client(mode.Redirect) == nil {
				c.Args.Fail(engine.Error("ERR The client ID you want redirect to does not exist"))
			}
		case c.Args.Option("PREFIX", 1):
			prefixes = append(prefixes, c.Args.Text())
		case c.Args.Flag("BCAST"):
			mode.Broadcast = true
		case c.Args.Flag("OPTIN"):
			mode.OptIn = true
		case c.Args.Flag("OPTOUT"):
			mode.OptOut = true
		case c.Args.Flag("NOLOOP"):
			mode.NoLoop = true
		default:
			return engine.ErrSyntax
		}
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	switch tracker := tracking.Of(c.Engine); {
	case engine.EqualFold(status, "OFF"):
		tracker.Stop(c.Client)
	case engine.EqualFold(status, "ON"):
		if err := checkTrackingMode(tracking.ModeOf(c.Client), mode, len(prefixes) > 0); err != nil {
			return err
		}
		if err := checkPrefixes(tracker.Broadcasts.Followed(c.Client.ID), prefixes); err != nil {
			return err
		}
		tracker.Start(c.Client, mode, prefixes)
	default:
		return engine.ErrSyntax
	}
	return c.Reply.OK()
}

func checkTrackingMode(old, mode tracking.Mode, prefixed bool) error {
	const first = " before disabling tracking for this client, and then re-enabling it with a different mode."
	switch {
	case prefixed && !mode.Broadcast:
		return engine.Error("ERR PREFIX option requires BCAST mode to be enabled")
	case old.On && old.Broadcast != mode.Broadcast:
		return engine.Error("ERR You can't switch BCAST mode on/off" + first)
	case mode.Broadcast && (mode.OptIn || mode.OptOut):
		return engine.Error("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case mode.OptIn && mode.OptOut:
		return engine.Error("ERR You can't specify both OPTIN mode and OPTOUT mode")
	case mode.OptIn && old.OptOut || mode.OptOut && old.OptIn:
		return engine.Error("ERR You can't switch OPTIN/OPTOUT mode" + first)
	}
	return nil
}

// maxPrefixes bounds one client's prefixes, since each is compared with all the others.
const maxPrefixes = 10_000

func checkPrefixes(existing, added []string) error {
	if len(existing)+len(added) > maxPrefixes {
		return engine.Errorf("ERR a client can track at most %d prefixes", maxPrefixes)
	}
	for i, prefix := range added {
		which := "an existing"
		other, found := tracking.Overlap(prefix, existing)
		if !found {
			which = "another provided"
			other, found = tracking.Overlap(prefix, added[i+1:])
		}
		if found {
			return engine.Errorf("ERR Prefix '%s' overlaps with %s prefix '%s'. Prefixes for a single client must not overlap.",
				handler.CString([]byte(prefix)), which, handler.CString([]byte(other)))
		}
	}
	return nil
}

// CLIENT CACHING YES|NO
func clientCaching(c *call) error {
	mode := tracking.ModeOf(c.Client)
	switch {
	case !mode.On:
		return engine.Error("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	case c.Args.Flag("YES"):
		if !mode.OptIn {
			return engine.Error("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
		}
	case c.Args.Flag("NO"):
		if !mode.OptOut {
			return engine.Error("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
		}
	default:
		return engine.ErrSyntax
	}
	tracking.Cache(c.Client)
	return c.Reply.OK()
}

// CLIENT TRACKINGINFO
func clientTrackinginfo(c *call) error {
	mode := tracking.ModeOf(c.Client)
	m := handler.BeginFields(c)
	handler.ReplySet(c, m.Name("flags").Text, handler.Chosen(
		handler.Choose("on", mode.On), handler.Choose("off", !mode.On), handler.Choose("bcast", mode.Broadcast),
		handler.Choose("optin", mode.OptIn), handler.Choose("caching-yes", mode.OptIn && mode.Caching),
		handler.Choose("optout", mode.OptOut), handler.Choose("caching-no", mode.OptOut && mode.Caching),
		handler.Choose("noloop", mode.NoLoop), handler.Choose("broken_redirect", mode.Broken)))
	m.Name("redirect").Int64(mode.RedirectID())
	m.Name("prefixes").Texts(tracking.Of(c.Engine).Broadcasts.Followed(c.Client.ID)...)
	return m.End()
}

// CLIENT GETREDIR
func clientGetredir(c *call) error { return c.Reply.Int64(tracking.ModeOf(c.Client).RedirectID()) }
