package persistence

import "slices"

// What a module keeps outside keys lies in the same envelope as a value, after opModuleAux.
// Its first field says whether it precedes the keys or follows them.
const auxBeforeKeys, auxAfterKeys = 1, 2

// A StateCodec is the layout of what a module keeps outside keys. In memory that is a list of records.
type StateCodec struct {
	// Name and Version are as for NewModuleCodec, and Save and Load keep the same rules.
	Name    string
	Version int
	// AfterKeys marks it as one that follows the keys. Redis heeds only the mark, so it is written before them all the same.
	AfterKeys bool
	Save      func(w ModuleWriter, records [][]byte)
	Load      func(r ModuleReader, version int) (records [][]byte)
}

func (c *StateCodec) when() uint64 {
	if c.AfterKeys {
		return auxAfterKeys
	}
	return auxBeforeKeys
}

// ModuleState writes a module's records, if it has any.
func (w *RDBWriter) ModuleState(codec *StateCodec, records [][]byte) {
	if len(records) == 0 {
		return
	}
	w.byte(opModuleAux)
	w.length(moduleID(codec.Name) | uint64(codec.Version))
	fields := ModuleWriter{out: &w.output}
	fields.Unsigned(codec.when())
	codec.Save(fields, records)
	w.length(fieldEnd)
}

func (d *decoder) moduleState(to *Loader) {
	id := d.length()
	name, version := moduleName(id), int(id&moduleVersions)
	i := slices.IndexFunc(to.States, func(c *StateCodec) bool { return c != nil && c.Name == name })
	if i < 0 {
		if d.skipFields(); d.err == nil && to.Skipped != nil {
			to.Skipped(name)
		}
		return
	}
	r := ModuleReader{d.Env, &d.input}
	if r.Unsigned() != to.States[i].when() {
		d.skipFields() // older modules write an empty record at the other end too
		return
	}
	if version > to.States[i].Version {
		d.failf("data of the module type %q in version %d, and this server reads up to %d", name, version, to.States[i].Version)
		return
	}
	records := to.States[i].Load(r, version)
	if r.expect(fieldEnd); d.err == nil {
		to.State(i, records)
	}
}

// skipKeyMeta passes what modules have attached to the next key, such as the search module's number for a document.
// That is a count of classes and, for each, four bytes that name it and then fields.
func (d *decoder) skipKeyMeta() {
	for range d.count {
		d.fixed(4)
		d.skipFields()
	}
}

// skipFields passes the rest of an envelope.
func (d *decoder) skipFields() {
	for d.err == nil {
		switch field := d.length(); field {
		case fieldEnd:
			return
		case fieldSigned, fieldUnsigned:
			d.length()
		case fieldFloat:
			d.int32()
		case fieldDouble:
			d.int64()
		case fieldString:
			d.string()
		default:
			d.failf("a module's data has a field of kind %d", field)
		}
	}
}
