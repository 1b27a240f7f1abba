package acl

import "slices"

// Refusal is what makes two log entries the same.
type Refusal struct {
	Reason  Reason
	Context string // "toplevel", "multi" or "lua"
	Object  string
	User    string
}

// Entry is a refusal and its recent repeats. Times are in Unix milliseconds.
type Entry struct {
	Refusal
	ID, Count        int64
	Created, Updated int64
	Client           string // the latest offender, as CLIENT INFO shows it
}

// Log is the record behind ACL LOG. Its zero value is ready for use.
type Log struct {
	// Denied counts refusals by Reason, whether or not their entries were kept.
	Denied [BadChannel + 1]int64

	entries []Entry // oldest first
	nextID  int64
}

// A refusal joins an equal one that is among the latest few and no older than this.
const (
	repeatDepth  = 10
	repeatMillis = 60_000
)

// Add records a refusal, and keeps at most limit entries.
func (l *Log) Add(r Refusal, client string, now int64, limit int) {
	l.Denied[r.Reason]++
	entry := Entry{Refusal: r, ID: l.nextID, Created: now}
	for i := len(l.entries) - 1; i >= max(0, len(l.entries)-repeatDepth); i-- {
		if old := l.entries[i]; old.Refusal == r && now-old.Updated <= repeatMillis {
			entry, l.entries = old, slices.Delete(l.entries, i, i+1)
			break
		}
	}
	if entry.Count == 0 && limit > 0 {
		l.nextID++
	}
	entry.Count, entry.Updated, entry.Client = entry.Count+1, now, client
	l.entries = append(l.entries, entry)
	l.entries = l.entries[max(0, len(l.entries)-limit):]
}

// Latest returns up to n entries, newest first.
func (l *Log) Latest(n int64) []Entry {
	latest := slices.Clone(l.entries[len(l.entries)-int(min(max(n, 0), int64(len(l.entries)))):])
	slices.Reverse(latest)
	return latest
}

// Clear drops the entries. Their IDs are not used again.
func (l *Log) Clear() { l.entries = nil }
