package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	xterm "golang.org/x/term"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/node"
	"github.com/mrmesh/mrnode/transfer"
)

const (
	loginVersion = 1
	// maxTokenLine is far more than a token with space around it.
	maxTokenLine = 4096
)

// login is the mesh that a user's commands turn to when told of no other.
type login struct {
	Version int      `json:"version"`
	Peers   []string `json:"peers"`
	Token   string   `json:"token"`

	token *transfer.Token
}

func loginPath() string { return filepath.Join(userDir("XDG_CONFIG_HOME", ".config"), "login.json") }

// readLogin returns the zero login if there is none.
func readLogin() (saved login, _ error) {
	text, err := os.ReadFile(loginPath())
	if errors.Is(err, fs.ErrNotExist) {
		return saved, nil
	}
	if err == nil {
		err = saved.decode(text)
	}
	if err != nil {
		return login{}, tokenError{fmt.Errorf("cannot read %s: %w; log in again, or log out", loginPath(), err)}
	}
	return saved, nil
}

func (l *login) decode(text []byte) (err error) {
	if err := json.Unmarshal(text, l); err != nil {
		return err
	}
	if l.Version != loginVersion {
		return fmt.Errorf("it has format %d, and this version of mrnode reads format %d", l.Version, loginVersion)
	}
	l.token = new(transfer.Token)
	*l.token, err = transfer.ParseToken(l.Token)
	return err
}

func writeLogin(config client.Config) error {
	text, err := json.MarshalIndent(login{Version: loginVersion, Peers: config.Peers, Token: config.Token.Reveal()}, "", "  ")
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(loginPath()), 0o700)); err != nil {
		return err
	}
	return disk.WriteFile(loginPath(), append(text, '\n'), 0o600)
}

func newLoginCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "login [HOST:PORT,...]",
		Short: "Save a mesh's address and token for your other commands",
		Long: `Check that a mesh answers, and save its peers and token in a file that only you can
read. Without --token-file or a token in the environment, it is read from stdin.

From then on commands use that mesh, as if given --peer; "run --peer ''" still
runs a job on this machine.`,
		Example: "  mrnode login 10.0.0.1 --token-file token\n  ssh one cat .local/share/mrnode/token | mrnode login one",
		Args:    cobra.MaximumNArgs(1),
		RunE:    logIn,
	}
}

func logIn(cmd *cobra.Command, args []string) error {
	peers, err := parseAddrs("the peer", cmp.Or(append(args, givenPeers(cmd), node.DefaultListen)...))
	if err != nil {
		return err
	}
	token, err := givenToken(cmd)
	if token == nil && err == nil {
		token, err = askForToken(cmd)
	}
	if err != nil {
		return err
	}
	config := client.Config{Peers: peers, Token: *token}
	mesh, err := client.Dial(cmd.Context(), config)
	if err != nil {
		return err
	}
	defer mesh.Close()
	nodes, err := api.Peers.Call(cmd.Context(), mesh, struct{}{})
	if err != nil {
		return err
	}
	// With the others' addresses, the login outlasts the node that was named.
	for _, peer := range nodes {
		if !slices.Contains(config.Peers, peer.Addr) {
			config.Peers = append(config.Peers, peer.Addr)
		}
	}
	if err := writeLogin(config); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "logged in to a mesh of %s; its token is saved in %s\n", term.Count(len(nodes), "node"), loginPath())
	return nil
}

func askForToken(cmd *cobra.Command) (*transfer.Token, error) {
	stdin := int(os.Stdin.Fd())
	read := func() ([]byte, error) { return bufio.NewReader(io.LimitReader(os.Stdin, maxTokenLine)).ReadBytes('\n') }
	if state, err := xterm.GetState(stdin); err == nil {
		fmt.Fprint(cmd.ErrOrStderr(), "Token: ")
		defer fmt.Fprintln(cmd.ErrOrStderr())
		defer func() { _ = xterm.Restore(stdin, state) }() // echo is still off after Ctrl-C
		read = func() ([]byte, error) { return xterm.ReadPassword(stdin) }
	}
	lines := make(chan []byte, 1)
	go func() {
		line, _ := read() // ParseToken says what is wrong with what there is
		lines <- line
	}()
	select {
	case line := <-lines:
		token, err := transfer.ParseToken(string(line))
		if err != nil {
			return nil, tokenError{fmt.Errorf("%w; give it on stdin or pass --token-file", err)}
		}
		return &token, nil
	case <-cmd.Context().Done():
		return nil, cmd.Context().Err()
	}
}

func newLogoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "logout",
		Short:   "Delete the address and token that login saved",
		Example: "  mrnode logout",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch err := os.Remove(loginPath()); {
			case errors.Is(err, fs.ErrNotExist):
				fmt.Fprintln(cmd.ErrOrStderr(), "you were not logged in")
			case err != nil:
				return err
			default:
				fmt.Fprintln(cmd.ErrOrStderr(), "logged out")
			}
			return nil
		},
	}
}
