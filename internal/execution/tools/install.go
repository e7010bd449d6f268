package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
)

// Installer fills a cache. The zero Installer downloads nothing.
type Installer struct {
	Client
	Cache Cache `json:"cache,omitempty"`
	// OnDemand allows a command to install what it lacks, without having been told to.
	OnDemand bool `json:"onDemand,omitempty"`
}

// FromEnvironment reads LOAM_TOOL_CACHE, LOAM_TOOL_DOWNLOADS and the settings of the Client.
func FromEnvironment() (in Installer, err error) {
	in.Cache = DefaultCache()
	switch setting := strings.TrimSpace(os.Getenv("LOAM_TOOL_DOWNLOADS")); strings.ToLower(setting) {
	case "", "on", "true", "1":
		in.OnDemand = true
	case "off", "false", "0":
	default:
		return in, fmt.Errorf(`LOAM_TOOL_DOWNLOADS is %q; it must be "on" or "off"`, setting)
	}
	in.Client, err = ClientFromEnvironment()
	return in, err
}

// Install gets the newest release that is wanted. An exact version that is installed needs no network.
func (in Installer) Install(ctx context.Context, t Tool, want Wanted) (installed Installed, err error) {
	v := want.exact
	if v == nil {
		if v, err = in.choose(ctx, t, want); err != nil {
			return installed, fmt.Errorf("installing %s %s: %w", t, want, err)
		}
	}
	installed, err = in.fill(ctx, t, v, func(scratch string) (string, string, error) {
		release, err := t.publisher().release(ctx, &in.Client, v.String())
		if err != nil {
			return "", "", err
		}
		dir, err := in.Unpack(ctx, release, scratch)
		return dir, release.Program, err
	})
	if errors.Is(err, fs.ErrNotExist) && want.exact != nil {
		if released, listErr := in.released(ctx, t); listErr == nil {
			err = fmt.Errorf("%w; %s", err, describe(released))
		}
	}
	return installed, err
}

// InstallFrom takes an exact version from a URL, which needs a SHA-256 or SHA-512 checksum, or from a file.
func (in Installer) InstallFrom(ctx context.Context, t Tool, want Wanted, location, checksum string) (Installed, error) {
	switch {
	case want.exact == nil:
		return Installed{}, fmt.Errorf("say which version of %s this is, as in %[1]s@1.2.3", t)
	case isURL(location) && checksum == "":
		return Installed{}, errors.New("a download from a URL needs its checksum")
	case exists(in.Cache.place(t, want.exact, want.exact.String()).Path):
		return Installed{}, fmt.Errorf("%s %s is already installed; remove it first to replace it", t, want.exact)
	}
	return in.fill(ctx, t, want.exact, func(scratch string) (string, string, error) {
		dir, err := in.unpack(ctx, location, checksum, scratch)
		return dir, "", err
	})
}

func (in Installer) fill(
	ctx context.Context, t Tool, v *version.Version, get func(scratch string) (dir, program string, err error),
) (Installed, error) {
	if in.Cache == "" {
		return Installed{}, errors.New("there is no directory for tools: set LOAM_TOOL_CACHE")
	}
	installed := in.Cache.place(t, v, v.String())
	if !exists(installed.Path) {
		_ = os.Remove(installed.dir()) // Somebody may have deleted the program and left its directory.
	}
	err := in.Cache.Fill(ctx, installed.dir(), func(scratch string) (string, error) {
		dir, program, err := get(scratch)
		if err != nil {
			return "", err
		}
		return t.arrange(dir, program, scratch)
	})
	if err == nil {
		_, err = os.Stat(installed.Path)
	}
	if err != nil {
		return Installed{}, fmt.Errorf("installing %s: %w", installed, err)
	}
	return installed, nil
}

// arrange returns the directory to install, made of a release's files.
func (t Tool) arrange(unpacked, program, scratch string) (string, error) {
	found, err := findExecutable(unpacked, filepath.Base(program), t.executable())
	if err != nil {
		return "", err
	}
	dir, name := filepath.Split(found)
	if !t.IsProvider() {
		dir = filepath.Join(scratch, "program")
	}
	// A lock file's checksum covers all of a provider's files, and their names.
	if !t.IsProvider() || !strings.HasPrefix(name, t.executable()) {
		name = t.executable()
	}
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.Chmod(found, 0o755), os.Rename(found, filepath.Join(dir, name))); err != nil {
		return "", err
	}
	// After a power cut, a name must not be there without its content.
	file, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return "", err
	}
	return filepath.Clean(dir), errors.Join(file.Sync(), file.Close())
}

// findExecutable returns the file of this name, or else the only one whose name begins with prefix, or else the only one.
func findExecutable(dir, name, prefix string) (string, error) {
	var named, begun, all []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		if all = append(all, path); entry.Name() == name || entry.Name() == prefix {
			named = append(named, path)
		} else if strings.HasPrefix(entry.Name(), prefix) {
			begun = append(begun, path)
		}
		return nil
	})
	for _, candidates := range [][]string{named, begun, all} {
		if len(candidates) == 1 {
			return candidates[0], err
		}
	}
	return "", cmp.Or(err, fmt.Errorf("the archive has no single program named %s", prefix))
}

// released lists a tool's releases, newest first.
func (in Installer) released(ctx context.Context, t Tool) (versions []*version.Version, err error) {
	names, err := t.publisher().versions(ctx, &in.Client)
	for _, name := range names {
		if v, err := version.NewVersion(name); err == nil && v.Prerelease() == "" {
			versions = append(versions, v)
		}
	}
	slices.SortFunc(versions, newestFirst)
	return versions, err
}

func (in Installer) choose(ctx context.Context, t Tool, want Wanted) (*version.Version, error) {
	released, err := in.released(ctx, t)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(released, want.Accepts); at >= 0 {
		return released[at], nil
	}
	return nil, fmt.Errorf("no release fits; %s", describe(released))
}

// describe names the newest release of each of the last minor versions.
func describe(released []*version.Version) string {
	released = slices.CompactFunc(released, func(a, b *version.Version) bool { return slices.Equal(a.Segments()[:2], b.Segments()[:2]) })
	var names []string
	for _, v := range released[:min(len(released), 10)] {
		names = append(names, v.String())
	}
	return "the newest of each series: " + cmp.Or(strings.Join(names, ", "), "none")
}
