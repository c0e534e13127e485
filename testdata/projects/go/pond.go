// Package pond counts ducks.
package pond

// Legs is how many legs the ducks have.
func Legs(ducks int) int { return 2 * ducks }
