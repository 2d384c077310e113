//go:build !linux

package chromium

import "os/exec"

func startConfined(*exec.Cmd) (<-chan error, error) { return nil, errUnsupported }
