package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/moby/sys/atomicwriter"

	"github.com/signalbox-mcp/signalbox/internal/workspace"
)

const (
	// Claude Code keeps history in the file that lists its servers.
	maxSettingsBytes = 64 << 20
	byteOrderMark    = "\ufeff"
)

// file is one of a host's files as it was found, and as it should become.
// It is not read with textfile, because its bytes have to be written back as they were.
type file struct {
	path string
	// target is where path leads: a link into a dotfiles repository stays a link.
	target          string
	existed, remove bool
	mode            fs.FileMode
	bom             string
	before, after   string
	// keepShape updates what the data directory knows about the file.
	keepShape func() error
}

func readFile(path string) (*file, error) {
	f := &file{path: path, target: path, mode: 0o600}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if target, err := os.Readlink(path); err == nil {
			return nil, fmt.Errorf("it is a link to %s, which does not exist", target)
		}
		return f, nil
	}
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxSettingsBytes {
		return nil, fmt.Errorf("it is not a regular file of at most %d MiB", maxSettingsBytes>>20)
	}
	if f.target, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(f.target)
	if err != nil {
		return nil, err
	}
	text, marked := strings.CutPrefix(string(data), byteOrderMark)
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("it is saved as UTF-16, and the host reads only UTF-8")
	}
	if marked {
		f.bom = byteOrderMark
	}
	f.existed, f.mode, f.before, f.after = true, info.Mode().Perm(), text, text
	return f, nil
}

func (f *file) changed() bool { return f.after != f.before }

func (f *file) isLink() bool {
	_, err := os.Readlink(f.path)
	return err == nil
}

func (f *file) apply(root string) error {
	if !f.changed() {
		return nil
	}
	if f.keepShape != nil {
		if err := f.keepShape(); err != nil {
			return err
		}
	}
	if f.remove {
		return f.delete(root)
	}
	return f.write(f.after)
}

func (f *file) revert(root string) error {
	switch {
	case !f.changed():
		return nil
	case f.existed:
		return f.write(f.before)
	}
	return f.delete(root)
}

func (f *file) write(text string) error {
	if err := os.MkdirAll(filepath.Dir(f.target), 0o755); err != nil {
		return err
	}
	return atomicwriter.WriteFile(f.target, []byte(f.bom+text), f.mode)
}

// delete removes the file and the folders below root that it leaves empty.
func (f *file) delete(root string) error {
	if err := os.Remove(f.path); err != nil {
		return err
	}
	for dir := filepath.Dir(f.path); dir != root && workspace.Contains(root, dir); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || os.Remove(dir) != nil {
			break
		}
	}
	return nil
}
