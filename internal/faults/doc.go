// Package faults holds tests that run each mode's main story while GitHub, git or Discord fails.
package faults
