// Forkgap measures how much success a fixed recovery rule leaves behind.
//
// Results go to standard output, and warnings to standard error. It exits with
// 0 for any verdict, 2 for bad input or usage, and 1 otherwise. Run
// "forkgap --help" for the commands.
package main

import (
	"os"

	"github.com/forkgap/forkgap/cmd/internal/cli"
)

func main() { os.Exit(cli.Main(cli.Forkgap())) }
