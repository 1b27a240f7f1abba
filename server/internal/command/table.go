package command

import (
	"sync"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// Table returns the one table that all servers share.
var Table = sync.OnceValue(func() *engine.Table {
	return engine.NewTable(
		aclCommands,
		authCommands,
		commandCommands,
		arrayCommands,
		connectionCommands,
		counterCommands,
		databaseCommands,
		dumpCommands,
		expireCommands,
		keyCommands,
		lcsCommands,
		objectCommands,
		persistenceCommands,
		pubsubCommands,
		scanCommands,
		setStringCommands,
		streamCommands,
		stringCommands,
		trackingCommands,
		transactionCommands,
		waitAOFCommands,
	)
})
