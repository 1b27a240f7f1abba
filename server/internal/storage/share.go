package storage

import "github.com/understudy-db/understudy/server/internal/keyspace"

// Share takes the place of Read for an image of a server in this process, and copies no data.
func (l *Loader) Share(im *Image) {
	l.data.Restore(im.data)
	l.functions, l.loaded = im.functions, int64(im.keys())
}

// Omit leaves the keys, the functions or both out of the image.
func (im *Image) Omit(keys, functions bool) {
	if keys {
		im.data = new(keyspace.Snapshot)
	}
	if functions {
		im.functions = nil
	}
}
