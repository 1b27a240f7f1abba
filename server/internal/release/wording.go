package release

import (
	"regexp"
	"strings"
	"sync"

	"github.com/understudy-db/understudy/server/internal/spec"
)

// A wording is how an error read before some release.
type wording struct {
	before spec.Version
	now    string // the whole error, with * for any text
	then   string // with $1 and $2 for those texts
}

// wordings has the newest first, and each is tried on the result of those above it.
func wordings() []wording {
	const inScript, user = "ERR ACL failure in script: ", "ERR The user executing the script can't "
	return []wording{
		{8_06_00, "ERR unknown command '*'", "ERR unknown command '$1', with args beginning with: "},

		{8_00_00, "ERR Unbalanced * an ID, '+', or '$' *", "ERR Unbalanced $1 an ID or '$$' $2"},

		{7_04_00, "ERR * option of SORT denied in Cluster mode when *", "ERR $1 option of SORT denied in Cluster mode."},
		{7_04_00, "ERR Command '*' in script attempted to access keys that don't hash to the same slot", "ERR Script attempted to access a non local key in a cluster node"},

		{7_02_00, "ERR Unbalanced '*' list of streams: *", "ERR Unbalanced XREAD list of streams: for each stream key an ID or '$$' must be specified."},
		{7_02_00, "NOPERM User * has no permissions to run the '*' command", "NOPERM this user has no permissions to run the '$2' command"},
		{7_02_00, "NOPERM No permissions to access a *", "NOPERM this user has no permissions to access one of the ${1}s used as arguments"},
		{7_02_00, inScript + "User *", user + "run this command or subcommand"},
		{7_02_00, inScript + "No permissions to access a key", user + "access at least one of the keys mentioned in the command arguments"},
		{7_02_00, inScript + "No permissions to access a channel", user + "publish to the channel mentioned in the command"},

		{7_00_00, "ERR unknown command `*`", "ERR unknown command `$1`, with args beginning with: "},
		{7_00_00, "ERR unknown subcommand *'*'. Try * HELP.", "ERR Unknown subcommand or wrong number of arguments for '$2'. Try $3 HELP."},
		{7_00_00, "ERR invalid expire time in '*' command", "ERR invalid expire time in $1"},
		{7_00_00, "ERR at least 1 input key is needed for '*' command", "ERR at least 1 input key is needed for $1"},
		{7_00_00, "NOPERM this user has no permissions to run the '*|*' command", "NOPERM this user has no permissions to run the '$1' command"},
		{7_00_00, "NOPERM this user has no permissions to run the '*' command", "$0 or its subcommand"},
		{7_00_00, "ERR Can't execute '*|*': only *", "ERR Can't execute '$1': only $3"},
		{7_00_00, "ERR Can't execute '*': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE *", "ERR Can't execute '$1': only (P)SUBSCRIBE / (P)UNSUBSCRIBE $2"},
	}
}

// patterns has an expression for each of wordings.
var patterns = sync.OnceValues(func() ([]wording, []*regexp.Regexp) {
	all := wordings()
	compiled := make([]*regexp.Regexp, len(all))
	for i, w := range all {
		compiled[i] = regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(w.now), `\*`, `(.*?)`) + `$`)
	}
	return all, compiled
})

// Reword gives an error of the latest release as release v has it.
func Reword(v spec.Version, text string) string {
	if v >= spec.Latest {
		return text
	}
	all, compiled := patterns()
	for i, w := range all {
		if v < w.before {
			text = compiled[i].ReplaceAllString(text, w.then)
		}
	}
	return text
}

// ScriptRefusal words the refusal of a script's command before ScriptErrorCodes. where is Lua's "user_script:1: ", or empty.
func ScriptRefusal(where, text string) string {
	if where == "" {
		where = "=[C]: -1: "
	} else {
		where = "@" + strings.Replace(where, ":", ": ", 1)
	}
	reason, plain := strings.CutPrefix(text, "ERR ")
	if !plain {
		return where + "-" + text
	}
	switch reason {
	case "Unknown Redis command called from script":
		reason = "Unknown Redis command called from Lua script"
	case "Wrong number of args calling Redis command from script":
		reason = "Wrong number of args calling Redis command From Lua script"
	case "This Redis command is not allowed from script":
		reason += "s"
	case "Please specify at least one argument for this redis lib call":
		reason = "Please specify at least one argument for redis.call()"
	case "Lua redis lib command arguments must be strings or integers":
		reason = "Lua redis() command arguments must be strings or integers"
	case "Script attempted to access a non local key in a cluster node":
		reason = "Lua script attempted to access a non local key in a cluster node"
	}
	return where + reason
}
