// Package docs holds the manual, and the tests that keep it true. They check
// its links, look up each mrnode command and flag in the command reference,
// compare the limits with the constants that comments beside them name, hold the
// imports to the architecture page's layers, and run its examples.
//
// A page's sh blocks run in order under bash, in one temporary folder that starts
// with a copy of examples/. A text block straight after one is its output, in
// which "…" stands for any part of a line or, by itself, for any lines. A comment
// on the line before a block changes what is done with it:
//
//	<!-- file: PATH -->       the block is saved as PATH
//	<!-- plan: PATH -->       the Go block is a plan function's body, built as the program PATH
//	<!-- on a mesh -->        the block runs with the page's own three nodes on loopback
//	<!-- fails -->            the block must exit with 1, and the output shown is its stderr
//	<!-- not run: REASON -->  only its commands and flags are checked
//
// A semicolon joins two of these.
package docs
