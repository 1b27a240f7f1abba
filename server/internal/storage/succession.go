package storage

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/understudy-db/understudy/internal/disk"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// epochFile is in the folder of each node that has stored data as the primary since a failover.
const epochFile = "primary-epoch"

// A Succession tracks which folder, among those of a primary and its replicas, has the data to start from.
// A replica's files may lag, so that is the last one in which a primary stored all of its data. A new primary
// claims this for its own folder by writing a higher epoch there: with an append-only file before it
// acknowledges a write, and otherwise when it first saves. A Succession needs no engine's lock.
type Succession struct {
	mu     sync.Mutex
	folder string
	epoch  int64
	leader *Store
}

// ReadSuccession reads the epochs of folders, which need not exist. If none has one, the first has the data.
func ReadSuccession(folders []string) (*Succession, error) {
	su := &Succession{folder: folders[0]}
	for _, folder := range folders {
		path := filepath.Join(folder, epochFile)
		text, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		epoch, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 63)
		if err != nil {
			return nil, fmt.Errorf("%s does not hold a number", path)
		}
		if epoch > su.epoch {
			su.folder, su.epoch = folder, epoch
		}
	}
	return su, nil
}

// Folder is the one that has the data.
func (su *Succession) Folder() string {
	su.mu.Lock()
	defer su.mu.Unlock()
	return su.folder
}

// Join makes the server, whose dir must be one of the folders, a member. It must precede Start.
func (s *Store) Join(su *Succession) { s.succession, s.folder = su, s.e.Config.Dir }

// Lead says that the server is now the primary of its Succession, if it has one.
func (s *Store) Lead() {
	const hook = "succession"
	su, hooks := s.succession, &s.e.Hooks
	if su == nil || s.leads() {
		return
	}
	su.mu.Lock()
	su.leader = s
	su.mu.Unlock()
	engine.SetHook(&hooks.UnitEnded, hook, func() {
		if engine.UnsetHook(&hooks.UnitEnded, hook); s.aof != nil {
			_ = s.finishAOF() // settle will find the failure
			s.aof.settle()
		}
	})
}

// leads needs no lock.
func (s *Store) leads() bool {
	su := s.succession
	if su == nil {
		return false
	}
	su.mu.Lock()
	defer su.mu.Unlock()
	return su.leader == s
}

// claim follows the storing of all the data. It does nothing unless the server leads, and needs no lock.
func (s *Store) claim() error {
	su := s.succession
	if su == nil {
		return nil
	}
	su.mu.Lock()
	defer su.mu.Unlock()
	if su.leader != s || su.folder == s.folder {
		return nil
	}
	// A write that fails may still reach the disk, so its epoch is spent and no folder is sure to be the one.
	su.folder = ""
	su.epoch++
	err := disk.ReplaceShared(disk.OS{}, filepath.Join(s.folder, epochFile), 0o644, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, su.epoch)
		return err
	})
	if err == nil {
		su.folder = s.folder
	}
	return err
}
