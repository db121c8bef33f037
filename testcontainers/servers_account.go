package testcontainers

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// unprivilegedFolder makes a folder with some files, for a server that refuses to run as root.
func unprivilegedFolder(prefix string, files map[string]string) (dir string, account *syscall.Credential, err error) {
	account, err = unprivileged()
	if err != nil {
		return "", nil, err
	}
	parent := ""
	if account != nil {
		parent = "/tmp" // Root's TMPDIR may be closed to other users.
	}
	dir, err = os.MkdirTemp(parent, prefix)
	if err != nil {
		return "", nil, err
	}
	paths := []string{dir}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return "", nil, err
		}
		paths = append(paths, path)
	}
	if account == nil {
		return dir, nil, nil
	}
	for _, path := range paths {
		if err := os.Chown(path, int(account.Uid), int(account.Gid)); err != nil {
			return "", nil, err
		}
	}
	return dir, account, nil
}

// unprivileged returns the account to run such a server as.
// It returns nil if the current one will do.
func unprivileged() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	u, err := user.Lookup("nobody")
	if err != nil {
		return nil, fmt.Errorf("the server cannot run as root: %w; run the tests as another user", err)
	}
	uid, err := strconv.Atoi(u.Uid)
	if err != nil {
		return nil, fmt.Errorf("user id of nobody: %w", err)
	}
	gid, err := strconv.Atoi(u.Gid)
	if err != nil {
		return nil, fmt.Errorf("group id of nobody: %w", err)
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
}
