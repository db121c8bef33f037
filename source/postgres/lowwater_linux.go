package postgres

import (
	"crypto/tls"
	"net"
	"syscall"
)

// setLowWater has a socket wake its reader only once so many bytes have arrived. It only saves work, so it does not fail.
func setLowWater(conn net.Conn, bytes int) {
	if encrypted, ok := conn.(*tls.Conn); ok {
		conn = encrypted.NetConn()
	}
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, bytes) })
}
