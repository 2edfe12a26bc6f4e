package lab

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// reservePort binds a loopback port until Stop, without listening. A daemon that sets SO_REUSEADDR can still
// take it, but the kernel gives it to nobody who asks for any free port, such as another lab.
func (c *Cluster) reservePort() (int, error) {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, fmt.Errorf("reserving a port: %w", err)
	}
	c.sockets = append(c.sockets, os.NewFile(uintptr(fd), "reserved port"))
	bindErr := syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}})
	reuseErr := syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1)
	address, err := syscall.Getsockname(fd)
	if err := errors.Join(bindErr, reuseErr, err); err != nil {
		return 0, fmt.Errorf("reserving a port: %w", err)
	}
	return address.(*syscall.SockaddrInet4).Port, nil
}

func listening(port int) func() bool {
	return func() bool {
		conn, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", port))
		return err == nil && conn.Close() == nil
	}
}

// loopbackEnv keeps Slurm on 127.0.0.1. It can listen only on every address or on that of the host's name,
// so where that is another one (Debian's 127.0.1.1, a container's own), it is told that the host is localhost.
func loopbackEnv() ([]string, error) {
	name, _ := os.Hostname()
	hosts, _ := os.ReadFile("/etc/hosts")
	for entry := range strings.Lines(string(hosts)) {
		entry, _, _ = strings.Cut(entry, "#")
		if fields := strings.Fields(entry); slices.Contains(fields, name) {
			if fields[0] == "127.0.0.1" {
				return nil, nil
			}
			break
		}
	}
	library, _ := filepath.Glob("/usr/lib/*/libnss_wrapper.so")
	if len(library) == 0 {
		return nil, errors.New("libnss_wrapper.so is missing; run scripts/install-packages test")
	}
	return []string{"LD_PRELOAD=" + library[0], "NSS_WRAPPER_HOSTNAME=localhost"}, nil
}
