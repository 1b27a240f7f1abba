// Package persistence reads and writes Redis's data files: RDB snapshots, the
// payloads of DUMP and RESTORE, and the append-only file. It knows nothing of
// clients or of the keyspace. It is not public API: use package server.
//
// Two rules hold throughout:
//  1. No length in the input is believed. Memory grows only as bytes arrive.
//  2. At every instant, what is synced on disk is a loadable set of files.
package persistence
