// Package floors tests that each package imports only from the floors below it, and that the decision is pure.
package floors
