// Forkgap-cluster spreads a study over many machines, through a Temporal server.
//
// Its output and its exit codes are those of forkgap. Run "forkgap-cluster --help"
// for the commands.
package main

import (
	"os"

	"github.com/forkgap/forkgap/cmd/forkgap-cluster/internal/engine"
	"github.com/forkgap/forkgap/cmd/internal/cli"
)

func main() { os.Exit(cli.Main(cli.Cluster(new(engine.Temporal)))) }
