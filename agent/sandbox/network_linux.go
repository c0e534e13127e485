package sandbox

import (
	"context"
	"errors"
	"math"
	"net"
	"syscall"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

const loopback = "lo"

// Listen opens a loopback port for the dispatcher that this box's worker, and no other, can connect to.
func (b *Box) Listen(ctx context.Context) (net.Listener, error) {
	config := net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) error {
		var tethered error
		err := socket.Control(func(fd uintptr) { tethered = tether(int(fd), b.tag) })
		return errors.Join(err, tethered)
	}}
	config.SetMultipathTCP(false)
	return config.Listen(ctx, "tcp4", "127.0.0.1:0")
}

// tether ties a TCP socket to loopback, and there to the sockets of the same box: its packets carry the
// box's tag as their TTL, and it ignores a handshake with any other. That shuts out other workers and
// whatever else listens on loopback, such as Docker's resolver. Undoing the binding takes a capability,
// the filter is locked, and seccomp keeps the TTL.
func tether(fd int, tag uint8) error {
	const (
		tcpFlags, syn = 13, 0x02
		ipTTL         = 1<<32 - 0x100000 + 8 // SKF_NET_OFF, the IP header, and the TTL's place in it
	)
	onlyOwnHandshakes, err := assemble([]bpf.Instruction{
		bpf.LoadAbsolute{Off: tcpFlags, Size: 1},
		bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: syn, SkipFalse: 2},
		bpf.LoadAbsolute{Off: ipTTL, Size: 1},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(tag), SkipFalse: 1},
		bpf.RetConstant{Val: math.MaxUint32},
		bpf.RetConstant{Val: 0},
	})
	if err != nil {
		return err
	}
	return errors.Join(
		unix.BindToDevice(fd, loopback),
		unix.SetsockoptInt(fd, unix.SOL_IP, unix.IP_TTL, int(tag)),
		unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, onlyOwnHandshakes),
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_LOCK_FILTER, 1),
		unix.SetsockoptInt(fd, unix.SOL_TCP, unix.TCP_SYNCNT, 2), // A blocked connection fails in seconds, not minutes.
	)
}

// onlyTCPOverIPv4 is the rule for a socket call. IPv6 is out because bind() to a link-local
// address moves a socket to another device without any capability.
func onlyTCPOverIPv4(family, kind, protocol int32) error {
	switch {
	case family != unix.AF_INET:
		return unix.EAFNOSUPPORT
	case kind&^(unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC) != unix.SOCK_STREAM:
		return unix.EACCES
	case protocol != 0 && protocol != unix.IPPROTO_TCP:
		return unix.EPROTONOSUPPORT
	}
	return nil
}

// These mirror the kernel's seccomp_notif, seccomp_notif_addfd and seccomp_notif_resp.
type (
	socketCall struct {
		id   uint64
		_    [3]uint64
		args [6]uint64
	}
	socketReply struct {
		id                       uint64
		flags, fd, _, newFDFlags uint32
	}
	errorReply struct {
		id    uint64
		_     int64
		errno int32
		_     uint32
	}
)

// makeSockets answers the worker's socket calls for as long as the warden lives.
func makeSockets(socketCalls int, plan launch) {
	for {
		var request socketCall
		if err := ioctl(socketCalls, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&request)); err != nil {
			continue // The caller was interrupted or killed.
		}
		if err := handOverSocket(socketCalls, request, plan); err != nil {
			errno := unix.EACCES
			errors.As(err, &errno)
			_ = ioctl(socketCalls, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&errorReply{id: request.id, errno: -int32(errno)}))
		}
	}
}

func handOverSocket(socketCalls int, request socketCall, plan launch) error {
	family, kind, protocol := int32(request.args[0]), int32(request.args[1]), int32(request.args[2])
	if err := onlyTCPOverIPv4(family, kind, protocol); err != nil {
		return err
	}
	fd, err := unix.Socket(unix.AF_INET, int(kind), unix.IPPROTO_TCP)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := errors.Join(tether(fd, plan.Tag), unix.Fchown(fd, plan.UID, plan.UID)); err != nil {
		return err
	}
	reply := socketReply{id: request.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, fd: uint32(fd), newFDFlags: uint32(kind & unix.SOCK_CLOEXEC)}
	return ioctl(socketCalls, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&reply))
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}
