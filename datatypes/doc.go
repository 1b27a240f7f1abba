// Package datatypes says what a value is. Each type of value is a package beneath it, as are the structures
// that they share. None knows of RESP, locks or clocks. They are not public API: use package server.
//
// Every type keeps three rules, on which snapshots stand:
//  1. Reading never writes, so any number of goroutines may read a frozen value.
//  2. Fork gives a writable copy that shares pages with its source and copies a
//     page when it first writes to it. The source is frozen from then on: it may
//     be read and forked again, concurrently, but never changed.
//  3. Arguments are copied, never kept. Returned byte slices belong to the value
//     and are valid until it next changes.
package datatypes
