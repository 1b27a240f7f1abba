// Package command declares every command: one file a subject, holding its rows and
// their handlers. A handler parses, looks up, changes and replies; the engine does the rest.
package command
