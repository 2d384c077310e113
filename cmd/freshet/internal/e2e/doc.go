// Package e2e tests the built binary as its users meet it: commands, signals and HTTP, against sites on loopback.
package e2e
