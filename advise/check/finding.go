// Package check holds the findings: what gsub says about a request. Each is a value in Checks, over a read-only Job.
package check

import (
	"gsub/internal/job"
	"gsub/site"
)

// Finding is one thing that looks wrong with a request.
type Finding struct {
	ID      string
	Level   site.Level
	Origin  job.Origin // zero for the request as a whole
	Message string     // one line, lower case, no full stop; it may quote the user's text as it is
	Fix     string     // what to type instead
	Link    string     // only a site's rule has one
	// OnlyInCheck marks a note that offers nothing to type, and so is not worth a line at every submission.
	OnlyInCheck bool
	Refused     bool // sbatch is sure to refuse the request for this
}

// Check is one kind of finding.
type Check struct {
	ID          string
	Level       site.Level // the usual one
	Summary     string
	Explanation string
	Example     Example

	needsCluster bool
	run          func(*Job) []Finding // leaves ID unset, and Level where it is the usual one
}

// Example is a small job that gets a finding on the lab's mixed cluster. docs/findings.md shows its real output.
type Example struct {
	Given     string // what else must hold, as a clause; the test that makes the page brings it about
	Options   string // on the command line
	Arguments string // after the script
	Script    string // the lines after #!/bin/bash; any program if empty
}
