// Command loam runs infrastructure as Kubernetes resources.
package main

import (
	"os"

	"github.com/loam-iac/loam/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
