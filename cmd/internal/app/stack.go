package app

// submissionStack is more than a submission's deepest calls take, in bytes.
const submissionStack = 48 << 10

// ReserveStack has the runtime grow the stack now, in one step. Left alone it doubles the stack again and again
// under deep calls, and reads the tables of each function in them from pages that nothing else needs.
// The frame counts even where it is not used, and then costs no memory.
//
//go:noinline
func ReserveStack(use bool) {
	if use {
		var frame [submissionStack]byte
		keep(frame[:])
	}
}

//go:noinline
func keep([]byte) {}
