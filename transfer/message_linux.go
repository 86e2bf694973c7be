package transfer

import (
	"encoding/binary"
	"net"
	"os"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The socket never blocks, so its system calls are made without telling Go's
// scheduler. Told, it wakes its monitor thread for each and often hands the
// goroutine's processor to another thread, which costs more than the call.

// message is the argument of sendmsg and recvmsg.
type message struct {
	header unix.Msghdr
	data   unix.Iovec
	addr   unix.RawSockaddrInet6 // or the shorter RawSockaddrInet4

	number uintptr // of the system call
	size   uintptr
	errno  syscall.Errno
}

func (m *message) prepare(number uintptr, data, control []byte) {
	m.number, m.data.Base = number, unsafe.SliceData(data)
	m.data.SetLen(len(data))
	m.header = unix.Msghdr{
		Name: (*byte)(unsafe.Pointer(&m.addr)), Namelen: unix.SizeofSockaddrInet6,
		Iov: &m.data, Iovlen: 1, Control: unsafe.SliceData(control),
	}
	m.header.SetControllen(len(control))
}

// try makes the call, and is false if the socket is not ready.
func (m *message) try(fd uintptr) bool {
	m.size, _, m.errno = unix.RawSyscall(m.number, fd, uintptr(unsafe.Pointer(&m.header)), unix.MSG_DONTWAIT)
	return m.errno != unix.EAGAIN
}

// failure has the form in which quic-go looks for the errors that it can work around.
func (m *message) failure(call string) error {
	if m.errno == 0 {
		return nil
	}
	return &net.OpError{Op: call, Net: "udp", Err: os.NewSyscallError(call, m.errno)}
}

func (m *message) addr4() *unix.RawSockaddrInet4 {
	return (*unix.RawSockaddrInet4)(unsafe.Pointer(&m.addr))
}

func (m *message) port() []byte { return (*[2]byte)(unsafe.Pointer(&m.addr.Port))[:] }

// setPeer takes an address without a zone. A socket for both families accepts either form.
func (m *message) setPeer(to *net.UDPAddr) {
	if ip := to.IP.To4(); ip != nil {
		*m.addr4() = unix.RawSockaddrInet4{Family: unix.AF_INET, Addr: [4]byte(ip)}
	} else {
		m.addr = unix.RawSockaddrInet6{Family: unix.AF_INET6}
		copy(m.addr.Addr[:], to.IP)
	}
	binary.BigEndian.PutUint16(m.port(), uint16(to.Port))
}

func (m *message) peer() *net.UDPAddr {
	from := &net.UDPAddr{Port: int(binary.BigEndian.Uint16(m.port()))}
	if m.addr.Family == unix.AF_INET {
		from.IP = append(from.IP, m.addr4().Addr[:]...)
		return from
	}
	if from.IP = append(from.IP, m.addr.Addr[:]...); m.addr.Scope_id != 0 {
		from.Zone = strconv.Itoa(int(m.addr.Scope_id))
	}
	return from
}
