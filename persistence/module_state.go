package persistence

// What a module keeps outside keys lies in the same envelope as a value, after opModuleAux. Its first field
// says whether it precedes the keys or follows them, and here each of the others is a string: one record.
const auxBeforeKeys = 1

// ModuleState writes a module's records, if it has any. name is as for NewModuleCodec.
func (w *RDBWriter) ModuleState(name string, records [][]byte) {
	if len(records) == 0 {
		return
	}
	w.byte(opModuleAux)
	w.length(moduleID(name))
	fields := ModuleWriter{&w.output}
	fields.Unsigned(auxBeforeKeys)
	for _, record := range records {
		fields.Bytes(record)
	}
	w.length(fieldEnd)
}

func (d *decoder) moduleState(to *Loader) {
	id := d.length()
	var add func(record []byte)
	if to.ModuleState != nil && id&moduleVersions == 0 {
		add = to.ModuleState(moduleName(id))
	}
	if add == nil {
		d.refuseModule(id)
		return
	}
	ModuleReader{in: &d.input}.Unsigned()
	for field := d.length(); field != fieldEnd && d.err == nil; field = d.length() {
		if field != fieldString {
			d.failf("a module's state has a field of kind %d", field)
		} else if record := d.string(); d.err == nil {
			add(record)
		}
	}
}
