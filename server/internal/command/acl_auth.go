package command

import "github.com/understudy-db/understudy/server/internal/engine"

// authenticate logs the client in. Until there are users, only the default one exists, and it has no password.
func authenticate(c *call, user, _ []byte) error {
	if string(user) != "default" {
		return engine.Error("WRONGPASS invalid username-password pair or user is disabled.")
	}
	c.Client.SetGuest(false)
	return nil
}
