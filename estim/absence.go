package estim

// An Absence says why a table lacks rows that a complete design would have.
type Absence string

// The readings of absent rows. The zero value means [AbsentLost].
const (
	// AbsentLost takes them for runs that may have been lost. A claim then stands only if
	// no outcomes of theirs could overturn it.
	AbsentLost Absence = "lost"

	// AbsentByDesign declares that they were never meant to be run.
	AbsentByDesign Absence = "by-design"
)

// Check reports a reading that is not known.
func (a Absence) Check() error {
	if a != "" && a != AbsentLost && a != AbsentByDesign {
		return inputError("absent rows are said to be %q; use %s or %s", a, AbsentLost, AbsentByDesign)
	}
	return nil
}
