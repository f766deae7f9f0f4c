// Package keepfailed takes one instance out of a failed green, for --keep-failed.
//
// It acts only at the moment at which that instance would have been ended, so the way back
// decides as it always does when green may go. Nothing that fails here stops a rollback.
//
// It may import step and below.
package keepfailed
