// Package search gives every server in the program Redis's search module: FT.CREATE, FT.SEARCH and the rest.
// It is apart from package server because it adds a third to a first build. Import it for its effect:
//
//	import _ "github.com/understudy-db/understudy/server/search"
package search

import (
	"github.com/understudy-db/understudy/server/internal/command"
	"github.com/understudy-db/understudy/server/internal/module/search"
)

func init() { command.Imported = append(command.Imported, search.Module) }
