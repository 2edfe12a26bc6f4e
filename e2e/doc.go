// Package e2e holds the tests that run the real gsub against real Slurm clusters.
package e2e
