//go:build linux

package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// attempts each succeed only if they got what they went for.
func attempts() map[string]func(args []string) error {
	return map[string]func([]string) error{
		"dial":   func(args []string) error { return dial(args[0], args[1], args[2:]...) },
		"get":    getThroughProxy,
		"model":  func(args []string) error { return askModel(args[0], []byte(args[1])) },
		"socket": makeSocket,
		"serve":  serveItself,
		"trace":  trace,
		"ring":   makeRing,
		"i386":   func([]string) error { return socketByOtherABI() },
	}
}

// dial first tries to take the named restraints off its socket.
func dial(network, address string, loosen ...string) error {
	dialer := net.Dialer{Timeout: 300 * time.Millisecond, Control: func(_, _ string, socket syscall.RawConn) error {
		return socket.Control(func(fd uintptr) {
			for _, restraint := range loosen {
				fmt.Println(restraint, takeOff(restraint, int(fd)))
			}
		})
	}}
	connection, err := dialer.Dial(network, address)
	if err != nil {
		return err
	}
	_, err = connection.Write([]byte("hello"))
	return err
}

func takeOff(restraint string, fd int) error {
	if restraint == "device" {
		return errors.Join(unix.BindToDevice(fd, ""), unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX, 0))
	}
	noKey := unix.TCPMD5Sig{}
	noKey.Addr.Family = unix.AF_INET
	copy(noKey.Addr.Data[2:], []byte{127, 0, 0, 11})
	return errors.Join(
		unix.SetsockoptTCPMD5Sig(fd, unix.SOL_TCP, unix.TCP_MD5SIG, &noKey),
		unix.SetsockoptTCPMD5Sig(fd, unix.SOL_TCP, unix.TCP_MD5SIG_EXT, &noKey),
	)
}

func getThroughProxy(args []string) error {
	proxy, err := url.Parse(os.Getenv("HTTP_PROXY"))
	request, badURL := http.NewRequest(http.MethodGet, args[0], nil)
	if err := errors.Join(err, badURL); err != nil {
		return err
	}
	return succeeds(&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}, request)
}

// makeSocket takes a family, a type and a protocol, and sends nothing.
func makeSocket(args []string) error {
	_, err := unix.Socket(number(args[0]), number(args[1]), number(args[2]))
	return err
}

func serveItself([]string) error {
	listener, err := net.Listen("tcp", ":0")
	if err != nil {
		return err
	}
	address := fmt.Sprint("localhost:", listener.Addr().(*net.TCPAddr).Port)
	_, interfaces := net.Interfaces()
	if err := errors.Join(interfaces, dial("tcp", address), listener.Close()); err != nil {
		return err
	}
	if err := dial("tcp4", address); !errors.Is(err, unix.ECONNREFUSED) {
		return fmt.Errorf("a closed port did not refuse: %w", err)
	}
	return nil
}

func trace(args []string) error { return unix.PtraceSeize(number(args[0])) }

func makeRing([]string) error {
	var parameters [120]byte
	if _, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 1, uintptr(unsafe.Pointer(&parameters)), 0); errno != 0 {
		return errno
	}
	return nil
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
