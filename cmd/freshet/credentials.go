package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"

	"freshet/crawl/source/credentials"
)

// credentialsFile is the value of --credentials. Only the file's name is on the command line, where other users could read it.
type credentialsFile struct {
	path string
	// data is the file as it was read.
	data []byte
}

// read returns nil if the flag was not given.
func (f *credentialsFile) read(given bool) (*credentials.Credentials, error) {
	if !given {
		return nil, nil
	}
	file, name := os.Stdin, "standard input"
	if f.path != "-" {
		var err error
		if file, err = os.Open(f.path); err != nil { // the error would quote a password that was typed in place of the name
			return nil, fmt.Errorf("--credentials takes the name of a TOML file, and that file cannot be read: %w", errors.Unwrap(err))
		}
		defer file.Close()
		name = f.path
	}
	var data bytes.Buffer
	c, err := credentials.Read(io.TeeReader(file, &data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	f.data = data.Bytes()
	return &c, nil
}

// addTo hands the credentials over with the fields of an action.
func (f *credentialsFile) addTo(fields url.Values) url.Values {
	if f.data != nil {
		fields.Set("credentials", string(f.data))
	}
	return fields
}
