// Command tools installs the programs and providers that the demo and the tests need.
//
//	go run ./hack/tools tofu provider-random
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"

	"github.com/loam-iac/loam/internal/execution/tools"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run() error {
	dir := flag.String("dir", ".tools", "directory to install into")
	conda := flag.Bool("conda", true, "use micromamba when it is installed")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Installs the named tools, or all.\nExample: go run ./hack/tools tofu provider-random")
		flag.PrintDefaults()
	}
	flag.Parse()

	wanted, err := selectTools(flag.Args())
	if err != nil {
		return err
	}
	in := installer{platform: tools.Here, log: os.Stderr}
	if in.client, err = tools.ClientFromEnvironment(); err != nil {
		return err
	}
	if in.dir, err = realDir(*dir); err != nil {
		return err
	}
	if *conda {
		in.micromamba, _ = exec.LookPath("micromamba")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return in.installAll(ctx, wanted)
}

func selectTools(names []string) ([]tool, error) {
	if len(names) == 0 {
		return catalog, nil
	}
	var known []string
	for _, t := range catalog {
		known = append(known, t.name)
	}
	var tools []tool
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("there is no tool %q; there are: %v", name, known)
		}
		tools = append(tools, catalog[i])
	}
	return tools, nil
}

// realDir resolves links, so that checkouts can share one directory of tools through a link each.
func realDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}
