package process

import (
	"bufio"
	"bytes"
	"errors"
	"os/exec"
	"regexp"
)

// Server is a running program that answers HTTP.
type Server struct {
	URL string
	PID int
	cmd *exec.Cmd
}

var address = regexp.MustCompile(`http://[\d.]+:\d+`)

// Serve starts a Command and waits for the first line that it prints, which must name its address.
func Serve(cmd *exec.Cmd) (*Server, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	s := &Server{address.FindString(line), cmd.Process.Pid, cmd}
	if s.URL == "" {
		_ = cmd.Cancel()
		err := cmd.Wait()
		if err == nil {
			err = errors.New("it named no address")
		}
		return nil, failure(cmd, err, stderr.String())
	}
	return s, nil
}

// Stop returns once the program has ended.
func (s *Server) Stop() {
	_ = s.cmd.Cancel()
	_ = s.cmd.Wait()
}
