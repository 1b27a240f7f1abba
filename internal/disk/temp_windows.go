package disk

import (
	"io/fs"
	"syscall"
)

// createLocked makes an empty file, and keeps it open until release or the end of the process.
// Unlike a handle of package os, this one lets the file be renamed.
func createLocked(name string, _ fs.FileMode) (release func(), err error) {
	h, err := open(name, syscall.FILE_SHARE_READ|syscall.FILE_SHARE_WRITE|syscall.FILE_SHARE_DELETE, syscall.CREATE_NEW, syscall.FILE_ATTRIBUTE_NORMAL)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return func() { _ = syscall.CloseHandle(h) }, nil // nothing was written through it
}

// removeUnlocked asks to have the file to itself, which fails if it is open, or a folder.
func removeUnlocked(name string) {
	const deleteOnClose = 0x04000000
	if h, err := open(name, 0, syscall.OPEN_EXISTING, deleteOnClose|syscall.FILE_FLAG_OPEN_REPARSE_POINT); err == nil {
		_ = syscall.CloseHandle(h) // a leftover only wastes space
	}
}

func open(name string, share, creation, flags uint32) (syscall.Handle, error) {
	wide, err := syscall.UTF16PtrFromString(name)
	if err != nil {
		return syscall.InvalidHandle, err
	}
	return syscall.CreateFile(wide, syscall.GENERIC_READ, share, nil, creation, flags, 0)
}
