//go:build unix

package skills

import "golang.org/x/sys/unix"

// stampOf includes the change time and the inode, which give away a copy that keeps the size and the modification time.
func stampOf(path string) stamp {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return stamp{}
	}
	return stamp{size: stat.Size, modified: stat.Mtim.Nano(), changed: stat.Ctim.Nano(), inode: int64(stat.Ino)}
}
