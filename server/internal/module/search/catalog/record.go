package catalog

import (
	"encoding/binary"
	"fmt"

	"github.com/understudy-db/understudy/server/internal/module/search/document"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

// The first byte of a record says what it is. An index is the commands that define it, and then the pages of its journal, if
// it has one. Records are made only in this package, and never leave the process.
const (
	recordCommand = iota // its arguments, each after its length
	recordJournal
)

// The commands in records.
const (
	createCommand  = "FT._CREATEIFNX"
	alterCommand   = "FT._ALTERIFNX"
	synonymCommand = "FT.SYNUPDATE"
	aliasCommand   = "FT.ALIASUPDATE"
)

// A definition is all that files keep of an index.
type definition struct {
	schema  *schema.Schema
	aliases []string
}

// repeated is about the bytes that its records spend on saying its name again.
func (d definition) repeated() int {
	s := d.schema
	return len(s.Name) * (len(s.Fields) + s.SynonymPairs + len(d.aliases))
}

func (d definition) records() [][]byte {
	name := d.schema.Name
	create, alters := d.schema.Arguments()
	all := [][]byte{commandRecord(append([]string{createCommand, name}, create...)...)}
	for _, fields := range alters {
		all = append(all, commandRecord(append([]string{alterCommand, name, "SCHEMA", "ADD"}, fields...)...))
	}
	for _, term := range d.schema.SynonymTerms {
		for _, group := range d.schema.Synonyms[term] {
			all = append(all, commandRecord(synonymCommand, name, group, "SKIPINITIALSCAN", term))
		}
	}
	for _, alias := range d.aliases {
		all = append(all, commandRecord(aliasCommand, alias, name))
	}
	return all
}

func commandRecord(args ...string) []byte {
	record := []byte{recordCommand}
	for _, arg := range args {
		record = append(binary.AppendUvarint(record, uint64(len(arg))), arg...)
	}
	return record
}

// commandOf returns a record's arguments, or nil for a page of a journal.
func commandOf(record []byte) (args [][]byte) {
	for rest := record[1:]; record[0] == recordCommand && len(rest) > 0; {
		size, n := binary.Uvarint(rest)
		args, rest = append(args, rest[n:n+int(size)]), rest[n+int(size):]
	}
	return args
}

// A recorded is the records of one index.
type recorded struct {
	name     []byte
	commands [][]byte
	journal  journal
}

func splitRecords(records [][]byte) (all []recorded) {
	for _, record := range records {
		args := commandOf(record)
		if args != nil && string(args[0]) == createCommand {
			all = append(all, recorded{name: args[1]})
		}
		if last := &all[len(all)-1]; args != nil {
			last.commands = append(last.commands, record)
		} else {
			last.journal.pages = append(last.journal.pages, record)
		}
	}
	return all
}

// definition fails only for one that came from a file, and that FT.CREATE would have refused.
func (r *recorded) definition() (d definition, err error) {
	checks := schema.Checks{Filter: document.CheckFilter, Path: document.CheckPath}
	for _, record := range r.commands {
		switch args := commandOf(record); string(args[0]) {
		case createCommand:
			d.schema, err = schema.Parse(string(r.name), args[2:], checks)
		case alterCommand:
			err = d.schema.Alter(args[4:], checks)
		case synonymCommand:
			d.schema.AddSynonym(string(args[2]), string(args[4]))
		case aliasCommand:
			d.aliases = append(d.aliases, string(args[1]))
		}
		if err != nil {
			return d, fmt.Errorf("the index %q: %w", r.name, err)
		}
	}
	return d, nil
}
