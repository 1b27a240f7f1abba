package tracking

import (
	"bytes"
	"maps"
	"slices"
	"strings"
)

// Broadcasts gathers changed keys for the clients that follow key prefixes. Its zero value is empty.
type Broadcasts struct {
	feeds   []*feed // in order of prefix
	pending bool
}

type feed struct {
	prefix  []byte
	clients []int64
	changed map[string]int64 // each key's latest writer
}

// Prefixes counts the prefixes that some client follows.
func (b *Broadcasts) Prefixes() int { return len(b.feeds) }

// Pending reports whether Flush has anything to send.
func (b *Broadcasts) Pending() bool { return b.pending }

func (b *Broadcasts) search(prefix string) (int, bool) {
	return slices.BinarySearchFunc(b.feeds, []byte(prefix), func(f *feed, p []byte) int { return bytes.Compare(f.prefix, p) })
}

// Follow adds a client to a prefix.
func (b *Broadcasts) Follow(prefix string, client int64) {
	i, found := b.search(prefix)
	if !found {
		b.feeds = slices.Insert(b.feeds, i, &feed{prefix: []byte(prefix)})
	}
	if f := b.feeds[i]; !slices.Contains(f.clients, client) {
		f.clients = append(f.clients, client)
	}
}

// Leave removes a client from every prefix.
func (b *Broadcasts) Leave(client int64) {
	b.feeds = slices.DeleteFunc(b.feeds, func(f *feed) bool {
		f.clients = slices.DeleteFunc(f.clients, func(id int64) bool { return id == client })
		return len(f.clients) == 0
	})
}

// Followed lists a client's prefixes in order.
func (b *Broadcasts) Followed(client int64) []string {
	var prefixes []string
	for _, f := range b.feeds {
		if slices.Contains(f.clients, client) {
			prefixes = append(prefixes, string(f.prefix))
		}
	}
	return prefixes
}

// Changed notes that writer, or 0 for the server itself, changed key. It takes O(prefixes).
func (b *Broadcasts) Changed(key []byte, writer int64) {
	for _, f := range b.feeds {
		if bytes.HasPrefix(key, f.prefix) {
			if f.changed == nil {
				f.changed = make(map[string]int64)
			}
			f.changed[string(key)], b.pending = writer, true
		}
	}
}

// Flush calls send once for each client of each prefix that has changed keys,
// which come in order. A client for which noLoop is true is spared its own changes.
func (b *Broadcasts) Flush(noLoop func(client int64) bool, send func(client int64, keys []string)) {
	b.pending = false
	for _, f := range b.feeds {
		if len(f.changed) == 0 {
			continue
		}
		all := slices.Sorted(maps.Keys(f.changed))
		for _, client := range f.clients {
			keys := all
			if noLoop(client) {
				keys = slices.DeleteFunc(slices.Clone(all), func(key string) bool { return f.changed[key] == client })
			}
			if len(keys) > 0 {
				send(client, keys)
			}
		}
		f.changed = nil
	}
}

// Overlap finds the first of others that begins with prefix, or with which prefix begins.
func Overlap(prefix string, others []string) (string, bool) {
	for _, other := range others {
		if strings.HasPrefix(prefix, other) || strings.HasPrefix(other, prefix) {
			return other, true
		}
	}
	return "", false
}
