package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/node"
	"github.com/mrmesh/mrnode/transfer"
)

// tokenError is a token that is missing or unreadable, with which no mesh would answer.
type tokenError struct{ error }

func addMeshFlags(cmd *cobra.Command) {
	cmd.PersistentFlags().String("peer", "", "reach the mesh at `HOST:PORT[,...]` (or set MRNODE_PEER)")
	cmd.PersistentFlags().String("token-file", "", "read the mesh's token from `FILE` (or set MRNODE_TOKEN_FILE or MRNODE_TOKEN)")
}

// givenPeers returns the peers that the user has named, if any. An empty --peer
// sets aside the environment and the login.
func givenPeers(cmd *cobra.Command) string {
	if flag := cmd.Flag("peer"); flag.Changed {
		return flag.Value.String()
	}
	if peers := os.Getenv("MRNODE_PEER"); peers != "" {
		return peers
	}
	saved, err := readLogin()
	if err != nil {
		return node.DefaultListen // so that a job does not run embedded; connect reports it
	}
	return strings.Join(saved.Peers, ",")
}

// givenToken returns nil if neither a flag nor the environment has one.
func givenToken(cmd *cobra.Command) (*transfer.Token, error) {
	if path := cmd.Flag("token-file").Value.String(); path != "" {
		return tokenInFile(path)
	}
	return tokenInEnvironment()
}

// usualToken returns that of the login, or else that of a node on this machine.
func usualToken() (*transfer.Token, error) {
	if saved, err := readLogin(); err != nil || saved.token != nil {
		return saved.token, err
	}
	path := filepath.Join(defaultDataDir(), node.TokenFile)
	if _, absent := os.Stat(path); errors.Is(absent, fs.ErrNotExist) {
		return nil, tokenError{fmt.Errorf("no token for a mesh: run `mrnode login`, pass --token-file or set MRNODE_TOKEN_FILE (no node has left one in %s)", path)}
	}
	return tokenInFile(path)
}

func meshConfig(cmd *cobra.Command) (config client.Config, err error) {
	if config.Peers, err = parseAddrs("--peer", cmp.Or(givenPeers(cmd), node.DefaultListen)); err != nil {
		return config, err
	}
	token, err := givenToken(cmd)
	if token == nil && err == nil {
		token, err = usualToken()
	}
	if err == nil {
		config.Token = *token
	}
	return config, err
}

func connect(cmd *cobra.Command) (*client.Client, error) {
	config, err := meshConfig(cmd)
	if err != nil {
		return nil, err
	}
	return client.Dial(cmd.Context(), config)
}

// tokenInFile returns nil for an empty path.
func tokenInFile(path string) (*transfer.Token, error) {
	if path == "" {
		return nil, nil
	}
	token, err := node.ReadToken(path)
	if err != nil {
		return nil, tokenError{err}
	}
	return &token, nil
}

// tokenInEnvironment returns nil if none is set.
func tokenInEnvironment() (*transfer.Token, error) {
	path, text := os.Getenv("MRNODE_TOKEN_FILE"), os.Getenv("MRNODE_TOKEN")
	if path != "" || text == "" {
		return tokenInFile(path)
	}
	token, err := transfer.ParseToken(text)
	if err != nil {
		return nil, tokenError{fmt.Errorf("MRNODE_TOKEN: %w", err)}
	}
	return &token, nil
}

func defaultDataDir() string {
	return cmp.Or(os.Getenv("MRNODE_DATA"), userDir("XDG_DATA_HOME", ".local/share"))
}

// userDir returns mrnode's folder under one of the user's XDG folders.
func userDir(variable, belowHome string) string {
	home, _ := os.UserHomeDir() // without one, the path is relative
	return filepath.Join(cmp.Or(os.Getenv(variable), filepath.Join(home, belowHome)), "mrnode")
}

// parseAddrs reads a list with commas between. A missing port is the default one.
func parseAddrs(flag, list string) (addrs []string, err error) {
	_, defaultPort, _ := net.SplitHostPort(node.DefaultListen)
	for addr := range strings.SplitSeq(list, ",") {
		if addr = strings.TrimSpace(addr); addr == "" {
			continue
		}
		if _, _, err := net.SplitHostPort(addr); err != nil && strings.Trim(addr, "0123456789") != "" {
			addr = net.JoinHostPort(strings.Trim(addr, "[]"), defaultPort)
		}
		_, port, _ := net.SplitHostPort(addr)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || strings.Contains(addr, "/") {
			return nil, jobcli.Usagef("%s %q: want HOST:PORT", flag, list)
		}
		addrs = append(addrs, addr)
	}
	return addrs, nil
}

// withMesh adapts a command that needs a client.
func withMesh(run func(cmd *cobra.Command, mesh *client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		mesh, err := connect(cmd)
		if err != nil {
			return err
		}
		defer mesh.Close()
		return run(cmd, mesh, args)
	}
}
