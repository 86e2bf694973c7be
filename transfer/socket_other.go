//go:build !linux

package transfer

import "net"

func withOffload(socket udpSocket) net.PacketConn { return socket }
