package replica

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/cluster"
	"freshet/internal/cluster/blobs"
	"freshet/internal/formatversion"
)

const keyFormat = 1

// key encrypts all that rests in NATS, since pages and rights hold the addresses of private feeds. The daemon makes it, and gives
// it to each replica that it welcomes.
type key struct {
	secret []byte
	cipher cipher.AEAD
	// made is known to the daemon alone.
	made time.Time
}

type keyFile struct {
	Format int       `json:"format"`
	Secret []byte    `json:"secret"`
	Made   time.Time `json:"made,omitzero"`
}

func keyOf(secret []byte, made time.Time) (*key, error) {
	block, err := aes.NewCipher(secret)
	if err != nil {
		return nil, err
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	return &key{secret, sealer, made}, err
}

func newKey() (*key, error) {
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // it never fails
	return keyOf(secret, time.Now())
}

// readKey returns nil if the file is missing or damaged. Nothing is lost with a key but the time to send all again.
func readKey(path string) (*key, error) {
	var stored keyFile
	err := atomicfile.ReadJSON(path, &stored)
	if stored.Format > keyFormat {
		return nil, formatversion.TooNew(path, stored.Format, keyFormat)
	} else if _, unread := errors.AsType[*os.PathError](err); unread && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	k, _ := keyOf(stored.Secret, stored.Made)
	return k, nil
}

func (k *key) write(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.WriteJSON(path, keyFile{keyFormat, k.secret, k.made})
}

// bucket returns the one with the files of versions and models.
func (k *key) bucket(c *cluster.Conn) blobs.Bucket {
	return blobs.Bucket{Conn: c, Name: blobs.Index, Cipher: k.cipher, KeyID: fmt.Sprintf("%.4x-", sha256.Sum256(k.secret))}
}
