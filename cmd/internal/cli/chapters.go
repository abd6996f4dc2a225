package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/forkgap/forkgap/envs/study"
	"github.com/forkgap/forkgap/estim/selector"
	"github.com/forkgap/forkgap/internal/present"
)

// addChapters adds to a report whatever a study's folder holds of Phases 4 to 6. The
// gates are nil if it was only deployed.
func addChapters(cmd *cobra.Command, c *present.Contents, dir string, g *study.Gates) {
	if g != nil {
		chapters, warnings := selectorChapters(dir, g)
		c.Chapters, c.Warnings = chapters, joined(c.Warnings, warnings)
	}
	d, err := readDeployment(cmd, dir, "")
	if err != nil && !os.IsNotExist(err) {
		c.Warnings = joined(c.Warnings, []string{fmt.Sprintf("The deployment is left out: %v.", err)})
	} else if err == nil {
		c.Chapters, c.Warnings = append(c.Chapters, present.DeploymentChapter(d.Deployment, d.Comparison)), joined(c.Warnings, d.Warnings, otherSelectors(dir, d.Deployment))
		c.Provenance.Inputs = append(c.Provenance.Inputs, present.Input{Path: "episodes.csv", SHA256: d.Deployment.Episodes})
	}
	shifts, stale := readShifts(dir, g)
	c.Warnings = joined(c.Warnings, stale)
	for _, s := range shifts {
		c.Chapters, c.Warnings = append(c.Chapters, present.ShiftChapter(s.Result)), joined(c.Warnings, s.Warnings)
	}
}

// otherSelectors warns of the deployed arms that are not the folder's present selectors.
// Such an arm's version starts with the beginning of its file's digest.
func otherSelectors(dir string, d *study.Deployment) []string {
	var names []string
	for _, arm := range d.Arms {
		version, _, _ := strings.Cut(arm.Version, " ")
		if kind := selector.Kind(arm.Name); slices.Contains(selectorKinds, kind) {
			if digest := digestOf(filepath.Join(dir, selectorFolder, selectorFile(kind))); digest != "" && !strings.HasPrefix(digest, version) {
				names = append(names, arm.Name)
			}
		}
	}
	if names == nil {
		return nil
	}
	return []string{fmt.Sprintf("The deployment is not of the selectors that this folder now holds, for %s; forkgap deploy runs those.", strings.Join(names, ", "))}
}

// refreshReport writes the report in a study's folder again, with all that it holds.
func refreshReport(cmd *cobra.Command, dir string) error {
	contents, seed := &present.Contents{}, uint64(0)
	var inputs []present.Input
	g, err := study.ReadGates(dir)
	switch {
	case os.IsNotExist(err):
		d, err := readDeployment(cmd, dir, "")
		if err != nil {
			return err
		}
		contents.JSON, seed = d, d.Deployment.Seed
	case err != nil:
		return err
	case g.Outcomes == "":
		contents.JSON, contents.Warnings = g, g.Warnings
	default:
		result := studyOutput{Format: g.Format, Warnings: g.Warnings, Folder: dir, Gates: g, Pilot: study.ReadPilot(dir)}
		if contents, err = (&conductor{dir: dir}).analyse(cmd, &result); err != nil {
			return err
		}
		contents.JSON, contents.Warnings, inputs = result, result.Warnings, []present.Input{{Path: "outcomes.csv", SHA256: g.Outcomes}}
	}
	if g != nil {
		contents.Studies, seed = []present.Source{sourceOf(dir, g, defaultPoints)}, g.Rule.Seed
	}
	contents.Provenance = provenance(cmd, seed, inputs)
	addChapters(cmd, contents, dir, g)
	warnings, err := present.Write(cmd.Context(), dir, contents)
	if warn(cmd, warnings); err == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %s, with figures/ and tables/ beside it.\n", present.Printable(filepath.Join(dir, "report.html")))
	}
	return err
}
