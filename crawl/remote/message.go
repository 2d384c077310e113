// Package remote has visits made by workers. The daemon's Sender puts each job on the cluster's queue, and a Worker does it with
// the same Visitor as the daemon would, under turns that the daemon gives.
package remote

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"net/netip"
	"os"
	"strings"
	"sync"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/turns"
	"freshet/crawl/visit"
)

// settingsSubject is followed by the worker's role.
const settingsSubject = "freshet.settings."

// settings are those of the daemon that bear on a visit, so that a worker needs none of its own.
type settings struct {
	Version version
	Setup   setup
	// Converter says that the daemon has a Tika server.
	Converter bool
	// Access is that of every privileged job. Only a trusted worker is told.
	Access map[string]fetch.Access
}

// setup is the part that lasts as long as the daemon.
type setup struct {
	// Authorities is the content of crawl.ca_file.
	Authorities   []byte
	RenderTimeout time.Duration
	RenderMemory  int64
	// Networks is crawl.allow_networks. Only a trusted worker is told.
	Networks []netip.Prefix
}

type version struct {
	Daemon string
	Number uint64
}

func (v version) covers(other version) bool {
	return v.Daemon == other.Daemon && v.Number >= other.Number
}

// A job's message is its header as a line of JSON, and then the job.
type header struct {
	Pass     turns.Pass
	Settings version
	// Privileged stands for the job's Access, which has an entry for every private origin.
	Privileged bool `json:",omitempty"`
	// Machine, if set, is the only one on which the job's address means the right server.
	Machine string `json:",omitempty"`
}

func encodeJob(h header, job visit.Job) ([]byte, error) {
	line, err := json.Marshal(h)
	if err != nil {
		return nil, err
	}
	data, err := visit.EncodeJob(job)
	return append(append(line, '\n'), data...), err
}

func decodeJob(data []byte) (h header, job visit.Job, err error) {
	line, rest, _ := bytes.Cut(data, []byte("\n"))
	if err = json.Unmarshal(line, &h); err == nil {
		job, err = visit.DecodeJob(rest)
	}
	return h, job, err
}

// encodeResult returns the result, then the file if the daemon's converter is to read one, and last the file's length in 4 bytes.
func encodeResult(result visit.Result, file *visit.Body) ([]byte, error) {
	data, err := visit.EncodeResult(result)
	message := bytes.NewBuffer(data)
	if err == nil && file != nil {
		err = gob.NewEncoder(message).Encode(file)
	}
	return binary.BigEndian.AppendUint32(message.Bytes(), uint32(message.Len()-len(data))), err
}

func decodeResult(data []byte, job visit.Job) (result visit.Result, file *visit.Body, err error) {
	end := len(data) - 4
	if end < 0 || int64(binary.BigEndian.Uint32(data[end:])) > int64(end) {
		return result, nil, errors.New("the result of a visit is cut short")
	}
	start := end - int(binary.BigEndian.Uint32(data[end:]))
	if result, err = visit.DecodeResult(data[:start], job); err == nil && start < end {
		err = gob.NewDecoder(bytes.NewReader(data[start:end])).Decode(&file)
	}
	return result, file, err
}

// thisMachine is the same for the processes that share a loopback interface.
var thisMachine = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // only Linux has these two
	network, _ := os.Readlink("/proc/self/ns/net")
	return strings.Join([]string{host, string(bytes.TrimSpace(boot)), network}, " ")
})

func isLoopback(hostname string) bool {
	if address, err := netip.ParseAddr(hostname); err == nil {
		return address.Unmap().IsLoopback() || address.IsUnspecified()
	}
	return strings.HasSuffix("."+strings.TrimSuffix(hostname, "."), ".localhost")
}
