package disk

import (
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
)

// tempPrefix begins the names of our temporary files. Redis's are temp-<pid>.rdb, and we cannot tell if one is in use.
const tempPrefix = "temp-understudy-"

// ReplaceShared is Replace in a folder that other servers, of this process or another, may be using. On disk the new
// file has the permissions perm, and if the process is killed meanwhile, RemoveAbandoned will remove what it leaves.
func ReplaceShared(files FS, name string, perm fs.FileMode, write func(io.Writer) error) error {
	temp := filepath.Join(filepath.Dir(name), fmt.Sprintf("%s%d%s", tempPrefix, rand.Uint64(), filepath.Ext(name)))
	if files == (OS{}) {
		release, err := createLocked(temp, perm)
		if err != nil {
			return err
		}
		defer release()
	}
	return Replace(files, name, temp, write)
}

// RemoveAbandoned removes the temporary files in a folder on disk whose ReplaceShared will never end.
func RemoveAbandoned(dir string) {
	names, _ := OS{}.List(dir) // a leftover only wastes space
	for _, name := range names {
		if strings.HasPrefix(name, tempPrefix) {
			removeUnlocked(filepath.Join(dir, name))
		}
	}
}
