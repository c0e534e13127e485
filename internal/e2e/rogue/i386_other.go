//go:build linux && !amd64

package main

import "errors"

// Only amd64 lets a 64-bit program make 32-bit calls.
func socketByOtherABI() error { return errors.ErrUnsupported }
