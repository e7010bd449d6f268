// Command dist builds a release: an archive for each platform, the chart, an OCI image and their checksums.
//
//	go run ./hack/dist -platforms linux/amd64
package main

import (
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/loam-iac/loam/internal/format/archive"
)

// releaseFiles matches the archives, the image and the chart.
const releaseFiles = `loam[_\-]*`

// release is where things come from and go.
type release struct {
	out, scratch, tools string
	// version is what the binaries say of themselves. It is known once one is built.
	version string
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	var r release
	flag.StringVar(&r.out, "out", "dist", "the directory to fill")
	flag.StringVar(&r.tools, "tools", ".tools/bin", "where helm and the image's programs are")
	platforms := flag.String("platforms", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64", "the platforms to build archives for")
	withImage := flag.Bool("image", true, "build the image, for this machine's architecture")
	flag.Parse()

	if r.scratch, err = os.MkdirTemp("", "loam-dist"); err != nil {
		return err
	}
	defer os.RemoveAll(r.scratch)
	if err := r.clear(); err != nil {
		return err
	}
	for platform := range strings.SplitSeq(*platforms, ",") {
		if err := r.archive(platform); err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
	}
	if err := execute(nil, filepath.Join(r.tools, "helm"), "package", "charts/loam", "--destination", r.out, "--version", r.chartVersion(),
		"--app-version", r.tag()); err != nil {
		return err
	}
	if *withImage {
		if err := r.image(); err != nil {
			return fmt.Errorf("the image: %w", err)
		}
	}
	return r.checksums()
}

// clear removes an earlier release, and nothing else that the directory may hold.
func (r *release) clear() error {
	earlier, err := filepath.Glob(filepath.Join(r.out, releaseFiles))
	if err != nil {
		return err
	}
	for _, path := range earlier {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return os.MkdirAll(r.out, 0o755)
}

func execute(env []string, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), os.Stderr, os.Stderr
	return cmd.Run()
}

// build returns a directory with the binary for a platform such as linux/amd64.
func (r *release) build(platform string) (string, error) {
	system, architecture, _ := strings.Cut(platform, "/")
	dir := filepath.Join(r.scratch, system+"_"+architecture)
	fmt.Fprintln(os.Stderr, "Building", platform)
	err := execute([]string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + architecture},
		"go", "build", "-trimpath", "-buildvcs=true", "-ldflags=-s -w", "-o", filepath.Join(dir, "loam"), "./cmd/loam")
	if err != nil {
		return "", err
	}
	info, err := buildinfo.ReadFile(filepath.Join(dir, "loam"))
	if err != nil {
		return "", err
	}
	if r.version = info.Main.Version; !strings.HasPrefix(r.version, "v") {
		return "", errors.New("the binary has no version; build a release from a Git clone")
	}
	return dir, nil
}

func (r *release) chartVersion() string { return strings.TrimPrefix(r.version, "v") }

// tag has no plus sign, which a version has when it was built with uncommitted changes.
func (r *release) tag() string { return strings.ReplaceAll(r.version, "+", "-") }

func (r *release) archive(platform string) error {
	dir, err := r.build(platform)
	if err != nil {
		return err
	}
	for _, name := range []string{"LICENSE", "README.md"} {
		if err := copyFile(name, filepath.Join(dir, name), 0o644); err != nil {
			return err
		}
	}
	if err := os.Symlink("loam", filepath.Join(dir, "kubectl-loam")); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(r.out, fmt.Sprintf("loam_%s_%s.tar.gz", r.tag(), filepath.Base(dir))))
	if err != nil {
		return err
	}
	return errors.Join(archive.Tar(file, dir, func(string) bool { return false }), file.Close())
}

func copyFile(from, to string, mode fs.FileMode) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return os.WriteFile(to, content, mode)
}

// checksums writes what "sha256sum --check" reads.
func (r *release) checksums() error {
	paths, err := filepath.Glob(filepath.Join(r.out, releaseFiles))
	if err != nil {
		return err
	}
	var sums []byte
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), filepath.Base(path))
	}
	return os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), sums, 0o644)
}
