//go:build !linux

package replica

import (
	"crypto/rand"
	"time"
)

// Each start of the process counts as a boot.
var bootID, booted = rand.Text(), time.Now()

func sinceBoot() (boot string, uptime time.Duration) { return bootID, time.Since(booted) }
