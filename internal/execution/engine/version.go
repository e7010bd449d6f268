package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/google/renameio/v2"
	"github.com/hashicorp/go-version"
)

// versions remembers each program's answer for as long as its file is unchanged.
var versions sync.Map

// versionOf returns nil for a program that is not a working engine of this name.
func (l Locations) versionOf(ctx context.Context, name, path string) *version.Version {
	info, err := os.Stat(path)
	target, linkErr := filepath.EvalSymlinks(path)
	if err != nil || linkErr != nil {
		return nil
	}
	file := fmt.Sprint(name, target, info.Size(), info.ModTime().UnixNano())
	if known, ok := versions.Load(file); ok {
		return known.(*version.Version)
	}
	// Asking takes as long as a small plan, so the answer is also noted for later processes.
	note := filepath.Join(l.ToolCache, ".versions", fmt.Sprintf("%.12x", sha256.Sum256([]byte(file))))
	// A version manager's launcher is small, or a link to the manager. Its answer changes while its file does not.
	const smallestEngine = 50 << 20
	noted := l.ToolCache != "" && info.Size() > smallestEngine && filepath.Base(target) == name
	var v *version.Version
	if text, err := os.ReadFile(note); noted && err == nil {
		v, _ = version.NewVersion(string(text))
	}
	if v == nil {
		if v = askVersion(ctx, name, path); v == nil {
			return nil
		}
		if noted && os.MkdirAll(filepath.Dir(note), 0o755) == nil {
			_ = renameio.WriteFile(note, []byte(v.String()), 0o644) // The cache may be read-only.
		}
	}
	versions.Store(file, v)
	return v
}

func askVersion(ctx context.Context, name, path string) *version.Version {
	cmd := exec.CommandContext(ctx, path, "version")
	cmd.Dir = "/"
	cmd.Env = []string{"CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE=" + os.DevNull, "PATH=" + os.Getenv("PATH")}
	out, _ := cmd.Output() // A program that does not work has no banner.
	match := banners[name].FindSubmatch(out)
	if match == nil {
		return nil
	}
	v, _ := version.NewVersion(string(match[1]))
	return v
}
