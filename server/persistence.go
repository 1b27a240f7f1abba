package server

import "github.com/understudy-db/understudy/server/internal/storage"

// Load starts the server with the keys and functions of an RDB file, such as a dump.rdb
// that Redis or Valkey saved, in place of any files of its own. It never writes to that file.
func Load(path string) Option {
	return func(s *settings) error {
		s.fixture = path
		return nil
	}
}

// load reads the fixture or the server's own files, and has later changes saved as the settings say.
func (s *Server) load(fixture string) (err error) {
	s.engine.Do(func() {
		store := storage.Of(s.engine)
		store.Stop = func() { go s.Close() }
		err = store.Start(fixture)
	})
	return err
}
