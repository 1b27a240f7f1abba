package miniredis

import "github.com/understudy-db/understudy/server/internal/acl"

const defaultUser = "default"

// RequireAuth sets the password that AUTH takes alone, or for "" removes it.
func (m *Miniredis) RequireAuth(pw string) { m.RequireUserAuth(defaultUser, pw) }

// RequireUserAuth gives a user a password and every permission, or for "" shuts the user out. While any
// user has a password, every client must authenticate, even one that connected earlier.
func (m *Miniredis) RequireUserAuth(username, pw string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if boot := m.engine.Boots.Load(); boot != m.boot {
		clear(m.users) // a Reset of the server beneath has removed them
		m.boot = boot
	}
	wasOpen := len(m.users) == 0
	rules := []string{"resetpass", "off"}
	if delete(m.users, username); pw != "" {
		m.users[username] = struct{}{}
		rules = []string{"resetpass", "on", ">" + pw, "allkeys", "allchannels", "allcommands"}
	}
	if username == defaultUser {
		must(m.do("CONFIG", "SET", "requirepass", pw).err) // for the URL of the server beneath
	}
	m.setUser(username, rules...)
	if _, guarded := m.users[defaultUser]; len(m.users) == 0 {
		m.setUser(defaultUser, "on", "nopass")
	} else if !guarded {
		m.setUser(defaultUser, "resetpass", "off")
	}
	if wasOpen && len(m.users) > 0 {
		m.locked(func() {
			for _, cl := range m.engine.Clients() {
				acl.Of(m.engine).LogOut(cl)
			}
		})
	}
}

func (m *Miniredis) setUser(name string, rules ...string) {
	must(m.doAll([]string{"ACL", "SETUSER", name}, rules).err)
}
