package api

import "errors"

// ErrNoMesh means that a client, or a node that is to join, found no peer.
var ErrNoMesh = errors.New("no mesh answered")
