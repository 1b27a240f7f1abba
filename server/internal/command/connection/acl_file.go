package connection

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
)

const errNoACLFile engine.Error = "ERR This Redis instance is not configured to use an ACL file. You may want to specify users via the ACL SETUSER " +
	"command and then issue a CONFIG REWRITE (assuming you have a Redis configuration file set) in order to store users in the Redis configuration."

const maxACLFile = 64 << 20

// savedACLFile is what ACL SAVE has written in place of an aclfile that is read-only, and what ACL LOAD then reads.
var savedACLFile = engine.NewLocal[[]byte]()

// LoadUsers gives a starting server the users of its user lines or its aclfile. It needs the engine's lock.
func LoadUsers(e *engine.Engine) error {
	if e.Config.ACLFile != "" {
		if e.Config.RequirePass != "" {
			e.Log.Warningf("requirepass is ignored because aclfile is set: give the default user a password there")
		}
		return loadACLFile(e)
	}
	for _, u := range e.Config.Users {
		rules, err := acl.WithoutDatabases(u.Rules)
		if err == nil {
			_, err = acl.Of(e).Define(u.Name, rules)
		}
		if err != nil {
			return fmt.Errorf("%s: user %s: %w", u.Where, u.Name, err)
		}
	}
	if len(e.Config.Users) > 0 {
		acl.Of(e).RulesChanged()
	}
	return nil
}

func loadACLFile(e *engine.Engine) error {
	name := e.Config.ACLFile
	text, err := readACLFile(e)
	if err != nil {
		return fmt.Errorf("%s, opening file '%s': %w", "Error loading ACLs", name, config.SystemReason(err))
	}
	if err := acl.Of(e).Load(name, text); err != nil {
		return err
	}
	acl.Of(e).RulesChanged()
	return nil
}

func readACLFile(e *engine.Engine) ([]byte, error) {
	if saved := savedACLFile.Peek(e); saved != nil {
		return *saved, nil
	}
	f, err := os.Open(e.Config.Path(e.Config.ACLFile))
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // it was only read
	text, err := io.ReadAll(io.LimitReader(f, maxACLFile+1))
	if len(text) > maxACLFile {
		err = errors.New("larger than 64 MB")
	}
	return text, err
}

// ACL LOAD
func aclLoad(c *call) error {
	if c.Config.ACLFile == "" {
		return errNoACLFile
	}
	return handler.ReplyOK(c, loadACLFile(c.Engine))
}

// ACL SAVE
func aclSave(c *call) error {
	cfg := c.Config
	if cfg.ACLFile == "" {
		return errNoACLFile
	}
	if text := acl.Of(c.Engine).File(); cfg.ACLFileReadOnly {
		*savedACLFile.Of(c.Engine) = text
	} else if err := config.ReplaceFile(cfg.Path(cfg.ACLFile), text); err != nil {
		c.Engine.Log.Warningf("Saving the ACL file: %v", err)
		return engine.Error("ERR There was an error trying to save the ACLs. Please check the server logs for more information")
	}
	return c.Reply.OK()
}
