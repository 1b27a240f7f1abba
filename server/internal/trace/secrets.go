package trace

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/internal/levenshtein"
	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/glob"
)

// A trace gets attached to bug reports and kept by CI, so it hides more than MONITOR does: replies too, and requests
// that no handler has looked at. A password that a client stores as data is data, and cannot be told from the rest.

const redacted = "(redacted)"

// maySpill reports whether a request, or its reply, could hold a password.
func maySpill(row *engine.Command) bool {
	return row == nil || row.Flags&engine.Secret != 0 || row.Parent != nil
}

// hidePasswords takes them out of the entry of a call.
func (r *Recorder) hidePasswords(e *entry, c *engine.Call, succeeded bool) {
	safe := r.conceal(c.Command, e.args, succeeded)
	if i := slices.Index(r.tainted, c); i >= 0 {
		r.tainted = slices.Delete(r.tainted, i, i+1)
		safe = concealment{args: redactFrom(e.args, 1), reply: true, error: true}
	}
	if e.args = safe.args; safe.reply || safe.error {
		r.taint(c)
	}
	switch {
	case safe.reply && e.flags&(Failed|Blocked) == 0:
		e.reply, e.text = nil, "+"+redacted+"\r\n"
	case !safe.error || e.flags&Failed == 0:
	case c.Command == nil:
		e.text = "ERR unknown command"
	default:
		e.text, _, _ = strings.Cut(e.text, " ")
	}
}

// taint marks the calls that c runs inside.
func (r *Recorder) taint(c *engine.Call) {
	for outer := c.Parent; outer != nil; outer = outer.Parent {
		if !slices.Contains(r.tainted, outer) {
			r.tainted = append(r.tainted, outer)
		}
	}
}

// A concealment is a request without passwords, and whether its reply or its error, which may quote it, could hold one.
type concealment struct {
	args         [][]byte
	reply, error bool
}

// conceal takes a request as Call.Shown gives it, if it succeeded, and otherwise as it came.
func (r *Recorder) conceal(row *engine.Command, args [][]byte, succeeded bool) concealment {
	if row == nil {
		return r.concealUnknown(args)
	}
	switch row.FullName {
	case "acl|getuser", "acl|list", "acl|genpass", "acl|log", "slowlog|get":
		return concealment{args: args, reply: true}
	case "config|get":
		return concealment{args: args, reply: slices.ContainsFunc(args[2:], r.namesSecretSetting)}
	case "sentinel|config":
		return concealment{args: redactFrom(args, 3), reply: true, error: true}
	case "acl|dryrun": // this and the next quote another request
		return concealment{args: redactFrom(args, 4), error: true}
	case "command|getkeys", "command|getkeysandflags":
		return concealment{args: redactFrom(args, 3), error: true}
	}
	secret := row.Flags&engine.Secret != 0
	if secret && !succeeded {
		args = redactFrom(args, 1+strings.Count(row.FullName, "|"))
	}
	return concealment{args: args, error: secret}
}

func redactFrom(args [][]byte, first int) [][]byte {
	args = slices.Clone(args)
	for i := first; i < len(args); i++ {
		args[i] = []byte(redacted)
	}
	return args
}

func (r *Recorder) namesSecretSetting(pattern []byte) bool {
	cfg, pattern := r.engine.Config, bytes.ToLower(pattern)
	for name := range cfg.Names() {
		if cfg.Secret(name) && glob.Match(pattern, []byte(name)) {
			return true
		}
	}
	return cfg.Secret(string(pattern))
}

// concealUnknown hides the arguments of what looks like a slip for a command that takes a password, or has one of the server's.
func (r *Recorder) concealUnknown(args [][]byte) concealment {
	name := bytes.TrimSpace(args[0][:min(len(args[0]), maxNameBytes)])
	words := args[:min(len(args), maxArgs)]
	if i := bytes.IndexAny(name, " \t\r\n"); i >= 0 { // a whole line was sent as the name
		words = slices.Concat(bytes.Fields(name), words[1:])
		name = name[:i]
	}
	passwords := r.passwords()
	isPassword := func(word []byte) bool { return len(passwords) > 0 && passwords[hashOf(word)] }
	if !r.resemblesSecret(name) && !slices.ContainsFunc(words, isPassword) {
		return concealment{args: args}
	}
	args = redactFrom(args, 0)
	if !isPassword(name) {
		args[0] = name
	}
	return concealment{args: args, error: true}
}

// resemblesSecret reports whether a name is within two edits of a command that is Secret, or has such a subcommand.
func (r *Recorder) resemblesSecret(name []byte) bool {
	near := levenshtein.NewMatcher(strings.ToLower(string(name)), 2)
	return slices.ContainsFunc(r.engine.Commands.All, func(row *engine.Command) bool {
		if row.Flags&engine.Secret == 0 {
			return false
		}
		top, _, _ := strings.Cut(row.FullName, "|")
		return near.Fits([]byte(top))
	})
}

// passwords are those that the server knows, as ACL GETUSER spells them.
func (r *Recorder) passwords() map[string]bool {
	hashes := map[string]bool{}
	for _, user := range acl.Of(r.engine).All() {
		for _, hash := range user.Passwords() {
			hashes[hash] = true
		}
	}
	if password := r.engine.Config.MasterAuth; password != "" {
		hashes[hashOf([]byte(password))] = true
	}
	return hashes
}

func hashOf(password []byte) string {
	hash := sha256.Sum256(password)
	return hex.EncodeToString(hash[:])
}
