package transfer

import "crypto/tls"

// ClientCertificates returns what a client with the token shows to a node.
func ClientCertificates(token Token) []tls.Certificate {
	return []tls.Certificate{must(newTrust(token, Identity{})).certificate}
}
