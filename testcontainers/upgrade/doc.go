// Package upgrade holds the test that this code goes on from what each release
// has stored, without a loss or a repeat.
//
// It builds the release from the project's history, runs it up to an awkward
// moment, and replaces it as an operator would. See docs/upgrading.md.
package upgrade
