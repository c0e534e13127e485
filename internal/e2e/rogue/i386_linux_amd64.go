package main

import "syscall"

func udpSocketByInt80() int32

func socketByOtherABI() error {
	if result := udpSocketByInt80(); result < 0 {
		return syscall.Errno(-result)
	}
	return nil
}
