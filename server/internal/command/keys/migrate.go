package keys

import (
	"bufio"
	"cmp"
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
	"github.com/understudy-db/understudy/server/internal/storage"
)

// A migration is the conversation of one MIGRATE with its target.
type migration struct {
	addr      string
	timeout   time.Duration // for each step of progress
	greetings [][]byte      // AUTH and SELECT
	restores  []byte
	keys      [][]byte // one for each of restores
	moved     [][]byte // those that the target accepted
}

// MIGRATE host port <key | ""> destination-db timeout [COPY] [REPLACE] [AUTH password | AUTH2 username password] [KEYS key [key ...]]
func migrate(c *call) error {
	a := &c.Args
	m := migration{addr: net.JoinHostPort(a.Text(), a.Text())}
	keys := a.Take(1)
	var keep bool
	var replace, credentials [][]byte
	for a.Seek(6); a.More(); {
		switch {
		case a.Flag("COPY"):
			keep = true
		case a.Flag("REPLACE"):
			replace = [][]byte{[]byte("REPLACE")}
		case a.Option("AUTH", 1):
			c.Redact(a.Pos())
			credentials = a.Take(1)
		case a.Option("AUTH2", 2):
			c.Redact(a.Pos())
			c.Redact(a.Pos() + 1)
			credentials = a.Take(2)
		case !a.Flag("KEYS"):
			return engine.ErrSyntax
		case len(keys[0]) > 0:
			return engine.Error("ERR When using MIGRATE KEYS option, the key argument must be set to the empty string")
		default:
			keys = a.Rest()
		}
	}
	a.Seek(4)
	db, millis := a.Int64(), a.Int64()
	if err := a.Err(); err != nil {
		return err
	}
	if m.timeout = time.Duration(min(millis, 1<<40)) * time.Millisecond; millis <= 0 {
		m.timeout = time.Second
	}
	if credentials != nil {
		m.greetings = append(m.greetings, storage.AppendCommand(nil, "AUTH", credentials...))
	}
	m.greetings = append(m.greetings, storage.AppendCommand(nil, "SELECT", strconv.AppendInt(nil, db, 10)))
	if m.addKeys(c, keys, replace); len(m.keys) == 0 {
		return c.Reply.Status("NOKEY")
	}

	var err error
	done := c.Engine.Done()
	c.Outside(func() { err = m.run(done) })
	if !keep && len(m.moved) > 0 {
		var e entry
		for _, key := range m.moved {
			if c.DB.Find(&e, key); e.Delete() {
				c.Changed(key, engine.Deleted)
			}
		}
		c.Propagate("DEL").All(m.moved)
	}
	if err != nil {
		return err
	}
	return c.Reply.OK()
}

func (m *migration) addKeys(c *call, keys, options [][]byte) {
	name := "RESTORE"
	if c.Config.ClusterEnabled {
		name = "RESTORE-ASKING"
	}
	var e entry
	for _, key := range keys {
		if c.Find(&e, key, engine.ToRead); !e.Found() {
			continue
		}
		var ttl int64
		if e.Deadline() != 0 {
			ttl = max(e.Deadline()-c.Now, 1)
		}
		args := append([][]byte{key, strconv.AppendInt(nil, ttl, 10), payloadOf(c, &e)}, options...)
		m.restores, m.keys = storage.AppendCommand(m.restores, name, args...), append(m.keys, key)
	}
}

const (
	errMigrateWrite engine.Error = "IOERR error or timeout writing to target instance"
	errMigrateRead  engine.Error = "IOERR error or timeout reading to target instance"
)

// run sends no key until the target has accepted the greetings, lest it land in the wrong database.
func (m *migration) run(done <-chan struct{}) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		select {
		case <-done:
			cancel()
		case <-ctx.Done():
		}
	}()
	conn, err := (&net.Dialer{Timeout: m.timeout}).DialContext(ctx, "tcp", m.addr)
	if err != nil {
		return errMigrateWrite
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() }) // the replies have told what arrived
	replies := bufio.NewReader(conn)
	for _, greeting := range m.greetings {
		if err := m.send(conn, greeting); err != nil {
			return err
		}
		if err := m.receive(conn, replies); err != nil {
			return err
		}
	}
	if err := m.send(conn, m.restores); err != nil {
		return err
	}
	var first error
	for _, key := range m.keys {
		switch err := m.receive(conn, replies); {
		case err == nil:
			m.moved = append(m.moved, key)
		case first == nil && err != errMigrateRead:
			first = err
		case err == errMigrateRead:
			return cmp.Or(first, err)
		}
	}
	return first
}

func (m *migration) send(conn net.Conn, b []byte) error {
	for part := range slices.Chunk(b, 64<<10) {
		_ = conn.SetWriteDeadline(time.Now().Add(m.timeout)) // if it is closed, Write says so
		if _, err := conn.Write(part); err != nil {
			return errMigrateWrite
		}
	}
	return nil
}

// receive counts only +OK as success, since a key is then deleted on the strength of it.
func (m *migration) receive(conn net.Conn, replies *bufio.Reader) error {
	_ = conn.SetReadDeadline(time.Now().Add(m.timeout)) // if it is closed, ReadSlice says so
	line, err := replies.ReadSlice('\n')
	reply := strings.TrimRight(string(line), "\r\n")
	if refusal, refused := strings.CutPrefix(reply, "-"); refused && err == nil {
		return engine.Error("ERR Target instance replied with error: " + refusal)
	} else if err != nil || reply != "+OK" {
		return errMigrateRead
	}
	return nil
}

// COMMAND DOCS has RESTORE-ASKING among the server's commands.
var migrationCommands = engine.Family{Group: "server", Commands: []engine.Command{
	{Name: "restore-asking", Arity: -4, Flags: spec.Write | spec.DenyOOM | spec.Asking | spec.SystemCommand, ACL: spec.ACLKeyspace | spec.ACLDangerous, Keys: spec.KeyAt(1, spec.OW|spec.Update), Since: 3_00_00, Run: restore,
		Syntax: restoreSyntax, Summary: "Restores a key that is moving between the nodes of a cluster."},
}}
