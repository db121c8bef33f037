//go:build !linux

package postgres

import "net"

func setLowWater(net.Conn, int) {}
