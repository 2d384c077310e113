package queue

import (
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"slices"

	"golang.org/x/crypto/chacha20poly1305"

	"freshet/internal/cluster"
)

const (
	// jobSubjects is followed by ROLE.CONSUMER.ID, and is kept in the role's stream.
	jobSubjects = "freshet.job."
	// workSubjects is followed by ROLE.result, for a job of that role, or by ROLE.check, from a worker of that role. Neither is stored.
	workSubjects = "freshet.work."
)

func resultSubject(jobs cluster.Role) string  { return workSubjects + string(jobs) + ".result" }
func checkSubject(worker cluster.Role) string { return workSubjects + string(worker) + ".check" }

// A frame is the message of a job or a result: its kind, the job's id in 8 bytes, and a body.
type frame []byte

const frameHeader = 9

type kind byte

const (
	inline   kind = iota // the body is the sealed job or result
	inBucket             // the body names the object that holds it
	declined             // the worker cannot do the job
	lethal               // the job has been delivered too often
)

func newFrame(k kind, id uint64, body []byte) frame {
	return append(binary.BigEndian.AppendUint64([]byte{byte(k)}, id), body...)
}

func (f frame) valid() bool  { return len(f) >= frameHeader && f.kind() <= lethal }
func (f frame) kind() kind   { return kind(f[0]) }
func (f frame) id() uint64   { return binary.BigEndian.Uint64(f[1:]) }
func (f frame) body() []byte { return f[frameHeader:] }

// A seal encrypts the jobs and results of one role. Its key is never written down, so what rests in NATS holds no secret,
// and means nothing once the daemon has ended.
type seal struct{ cipher.AEAD }

const (
	keyBytes  = chacha20poly1305.KeySize
	sealBytes = chacha20poly1305.NonceSizeX + chacha20poly1305.Overhead
)

var errSealed = errors.New("it is damaged, or sealed with another key")

func newSeal(key []byte) (seal, error) {
	aead, err := chacha20poly1305.NewX(key)
	return seal{aead}, err
}

// close returns an inline frame.
func (s seal) close(id uint64, data []byte) frame {
	header := newFrame(inline, id, nil)
	f := append(make([]byte, 0, frameHeader+sealBytes+len(data)), header...)[:frameHeader+s.NonceSize()]
	_, _ = rand.Read(f[frameHeader:])
	return s.Seal(f, f[frameHeader:], data, header)
}

// open decrypts a body in place.
func (s seal) open(id uint64, body []byte) ([]byte, error) {
	if s.AEAD == nil || len(body) < sealBytes {
		return nil, errSealed
	}
	nonce, text := body[:s.NonceSize()], body[s.NonceSize():]
	data, err := s.Open(text[:0], nonce, text, newFrame(inline, id, nil))
	if err != nil {
		return nil, errSealed
	}
	return slices.Clip(data), nil
}

// check is what a worker tells the daemon at each tick. It stands in for a reply to each result, which would cost the daemon more.
type check struct {
	Program cluster.Program `json:"program"`
	// Held are the jobs that it has taken and not yet acknowledged.
	Held []uint64 `json:"held"`
	// Trying is a redelivered job whose risky part it is about to begin, and Survived one that it has then left without a result.
	Trying   uint64 `json:"trying,omitempty"`
	Survived uint64 `json:"survived,omitempty"`
}

type checked struct {
	// Refusal says why the worker gets no keys.
	Refusal string                  `json:"refusal,omitempty"`
	Keys    map[cluster.Role][]byte `json:"keys"`
	// Over are those of the jobs for which the daemon does not wait: it has their results, or has given them up.
	Over []uint64 `json:"over"`
}
