package transfer

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
)

var (
	// ErrRefused means that the two ends hold different tokens.
	ErrRefused = errors.New("the token was refused")
	// ErrOtherMesh means that the peer holds the token but is in another mesh.
	ErrOtherMesh = errors.New("the node belongs to another mesh")
	// ErrOtherNode means that the address now belongs to a different node.
	ErrOtherNode = errors.New("another node has this address")
	// ErrForming means that the peer is in no mesh yet.
	ErrForming = errors.New("the node is waiting for others to form a mesh")
)

// refusal is this end's reason for ending a handshake.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// FormingPrefix starts the mesh ID of a node that is in no mesh yet. Only Probe
// accepts such a node.
const FormingPrefix = "forming "

// Identity says who a node is. A client's is empty.
type Identity struct{ Mesh, Node string }

// Forming reports whether the node is in no mesh yet.
func (id Identity) Forming() bool { return strings.HasPrefix(id.Mesh, FormingPrefix) }

// holder is what a certificate says of the endpoint that presents it.
type holder struct {
	Identity
	instance, protocol string
}

func holderOf(state tls.ConnectionState) holder {
	name := state.PeerCertificates[0].Subject
	id := Identity{Mesh: strings.Join(name.Organization, ""), Node: name.CommonName}
	return holder{id, name.SerialNumber, strings.Join(name.OrganizationalUnit, "")}
}

// trust proves who this endpoint is and decides whom it talks to.
type trust struct {
	self        holder
	authority   *x509.Certificate
	certificate tls.Certificate
	mesh        atomic.Pointer[string] // nil until a client has reached a node
	probing     bool                   // any mesh will do, or none
}

func newTrust(token Token, id Identity) (*trust, error) {
	if token == (Token{}) {
		return nil, errors.New("no token was given")
	}
	t := &trust{self: holder{id, rand.Text(), protocolVersion}}
	if id.Mesh != "" {
		t.mesh.Store(&id.Mesh)
	}
	// Every holder of the token derives the same authority, so it is never sent.
	signer := ed25519.NewKeyFromSeed(token.derive("authority"))
	t.authority = &x509.Certificate{
		Subject:            pkix.Name{CommonName: "mrnode"},
		PublicKey:          signer.Public(),
		PublicKeyAlgorithm: x509.Ed25519,
	}
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	// Dates are never checked: whoever can sign one certificate can sign the
	// next, and a wrong clock must not keep a node out.
	leaf, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject: pkix.Name{
			CommonName: id.Node, Organization: []string{id.Mesh},
			SerialNumber: t.self.instance, OrganizationalUnit: []string{t.self.protocol},
		},
		NotBefore: time.Unix(0, 0),
		NotAfter:  time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage:  x509.KeyUsageDigitalSignature,
	}, t.authority, public, signer)
	if err != nil {
		return nil, fmt.Errorf("sign a certificate: %w", err)
	}
	t.certificate = tls.Certificate{Certificate: [][]byte{leaf}, PrivateKey: private}
	return t, nil
}

func (t *trust) config(admit func(holder, Protocol) error, protocols ...string) *tls.Config {
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{t.certificate},
		NextProtos:             protocols,
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		InsecureSkipVerify:     true, // VerifyConnection checks the authority and IDs in place of host names.
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || state.PeerCertificates[0].CheckSignatureFrom(t.authority) != nil {
				return refusal{ErrRefused}
			}
			peer := holderOf(state)
			if err := t.checkProtocol(peer); err != nil {
				return err
			}
			return admit(peer, Protocol(state.NegotiatedProtocol))
		},
	}
}

// listening admits this mesh's nodes to every protocol, and clients to HTTP.
func (t *trust) listening() *tls.Config {
	return t.config(func(peer holder, protocol Protocol) error {
		if peer.Identity == (Identity{}) && protocol == web {
			return nil
		}
		return t.checkMesh(peer)
	}, string(web), string(Raft), string(Gossip))
}

// dialing admits the named node of this mesh, or any if node is empty.
func (t *trust) dialing(node string, protocol Protocol) *tls.Config {
	return t.config(func(peer holder, _ Protocol) error {
		if err := t.checkMesh(peer); err != nil {
			return err
		}
		if node != "" && peer.Node != node {
			return refusal{ErrOtherNode}
		}
		return nil
	}, string(protocol))
}

func (t *trust) checkMesh(peer holder) error {
	switch mesh := t.mesh.Load(); {
	case t.probing:
	case peer.Forming():
		return refusal{ErrForming}
	case peer.Mesh == "" || mesh != nil && *mesh != peer.Mesh:
		return refusal{ErrOtherMesh}
	}
	return nil
}

// stick ties a client to the first mesh that completes a handshake with it.
func (t *trust) stick(peer holder) error {
	t.mesh.CompareAndSwap(nil, &peer.Mesh)
	return t.checkMesh(peer)
}
