package detect

import (
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"
)

// findSymbol takes no library from the working folder, where anyone may have put one.
func findSymbol(path, name string) (uintptr, error) {
	var search uintptr = windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS
	if filepath.IsAbs(path) {
		search |= windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR
	}
	handle, err := windows.LoadLibraryEx(path, 0, search)
	if err != nil {
		return 0, err
	}
	return windows.GetProcAddress(handle, name)
}

func invoke(address uintptr, args ...uintptr) uintptr {
	result, _, _ := syscall.SyscallN(address, args...)
	return result
}
