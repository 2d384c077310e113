package embed

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"freshet/index/embed/internal/bert"
	"freshet/internal/atomicfile"
	"freshet/internal/textfmt"
)

// ShortNames are the models that were chosen by measurement. docs/meaning.md has the figures.
var ShortNames = map[string]string{
	"english":      "sentence-transformers/all-MiniLM-L6-v2",
	"multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}

// FullName returns the name that a short one stands for. Others pass unchanged.
func FullName(name string) string { return cmp.Or(ShortNames[name], name) }

const (
	// stallTimeout is how long a download may go without a byte.
	stallTimeout = time.Minute
	// maxFileBytes is more than any model that a processor could run in useful time.
	maxFileBytes = 8 << 30
)

// Hub downloads models from Hugging Face, or from a mirror of it.
type Hub struct {
	// Transport, unless it is nil, makes the requests.
	Transport http.RoundTripper
	// Endpoint is the mirror's address, and Token opens private models. Both may be empty.
	Endpoint, Token string
	// Progress is told how many bytes are there, again and again. It may be nil.
	Progress func(done, total int64)
	Room     Room
}

// hubFile is what the hub says of one file.
type hubFile struct {
	name, commit string
	size         int64
	// sum is the SHA-256 of a large file, and Git's SHA-1 of a small one.
	sum string
}

var (
	modelName = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)
	hexSum    = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)
)

// Download installs a model by its full name. It goes on from what an earlier call left.
func (h Hub) Download(ctx context.Context, dataDir, name string) (Spec, error) {
	if !modelName.MatchString(name) {
		return Spec{}, fmt.Errorf("%q is not the name of a model; write english, multilingual or OWNER/MODEL, or name a folder with `freshet model use`", name)
	}
	h.Endpoint = strings.TrimRight(cmp.Or(h.Endpoint, "https://huggingface.co"), "/")
	files, err := h.list(ctx, name)
	if err != nil {
		return Spec{}, fmt.Errorf("look up %s: %w", name, err)
	}
	return install(ctx, dataDir, name, func(incoming string) error {
		total, present, err := keepOnly(incoming, files)
		if err == nil {
			err = h.Room.check(total - present)
		}
		if err != nil {
			return err
		}
		var done int64
		for _, file := range files {
			if bert.Required(file.name) && file != files[0] { // the small files come first, and may spare the large ones
				if _, err := bert.ReadSettings(incoming); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
			report := func(bytes int64) {
				if h.Progress != nil {
					h.Progress(done+bytes, total)
				}
			}
			if err := h.fetch(ctx, name, file, incoming, report); err != nil {
				return fmt.Errorf("download %s of %s: %w; run the command again to go on", file.name, name, err)
			}
			done += file.size
		}
		return nil
	})
}

// list asks about each file that Freshet reads. All come from the commit of the first.
func (h Hub) list(ctx context.Context, model string) (files []hubFile, err error) {
	var present []string
	revision := "main"
	for _, name := range bert.Files {
		file, found, err := h.head(ctx, model, hubFile{name: name, commit: revision})
		if err != nil {
			return nil, err
		}
		if found {
			files, present, revision = append(files, file), append(present, name), file.commit
		} else if len(files) == 0 {
			return nil, errors.New("there is no such model")
		}
	}
	return files, wantFiles(present)
}

func (h Hub) head(ctx context.Context, model string, file hubFile) (_ hubFile, found bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	// The hub states a large file's checksum in its redirect to where the file is stored.
	client := &http.Client{Transport: h.Transport, CheckRedirect: func(req *http.Request, via []*http.Request) error {
		if req.Response.Header.Get("X-Linked-Size") != "" || len(via) >= 10 {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	resp, err := h.request(ctx, client, http.MethodHead, model, file, 0)
	if err != nil {
		return file, false, err
	}
	defer resp.Body.Close()
	switch status := resp.StatusCode; {
	case status == http.StatusNotFound:
		return file, false, nil
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return file, false, fmt.Errorf("the hub answered %s; check the name, or set HF_TOKEN if the model is private", resp.Status)
	case status >= 400:
		return file, false, fmt.Errorf("the hub answered %s", resp.Status)
	}
	file.sum = strings.Trim(strings.TrimPrefix(cmp.Or(resp.Header.Get("X-Linked-Etag"), resp.Header.Get("Etag")), "W/"), `"`)
	file.size, err = strconv.ParseInt(cmp.Or(resp.Header.Get("X-Linked-Size"), resp.Header.Get("Content-Length")), 10, 64)
	if err != nil || file.size < 0 || !hexSum.MatchString(file.sum) {
		return file, false, fmt.Errorf("the hub gave no size and checksum for %s", file.name)
	}
	if file.size > maxFileBytes {
		return file, false, fmt.Errorf("%s has %s, which is too large to run inside Freshet", file.name, textfmt.Bytes(file.size))
	}
	if commit := resp.Header.Get("X-Repo-Commit"); hexSum.MatchString(commit) {
		file.commit = commit
	}
	return file, true, nil
}

func (h Hub) request(ctx context.Context, client *http.Client, method, model string, file hubFile, from int64) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, h.Endpoint+"/"+model+"/resolve/"+file.commit+"/"+file.name, nil)
	if err != nil || (req.URL.Scheme != "http" && req.URL.Scheme != "https") {
		return nil, errors.New("HF_ENDPOINT is not an address such as https://mirror.example.org")
	}
	req.Header.Set("Accept-Encoding", "identity") // sizes and ranges are then the file's own
	if h.Token != "" {
		req.Header.Set("Authorization", "Bearer "+h.Token)
	}
	if from > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	resp, err := client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%s: %w", req.URL.Host, failed.Err) // without the long, signed address of a redirect
	}
	return resp, err
}

// part is where a file grows. The name holds its checksum, so that no download goes on from the start of another file.
func (f hubFile) part() string { return f.sum + ".part" }

// keepOnly empties dir but for the parts of files. It returns the size of the files, and of what is there of them.
func keepOnly(dir string, files []hubFile) (total, present int64, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return 0, 0, err
	}
	parts := map[string]bool{}
	for _, file := range files {
		parts[file.part()], total = true, total+file.size
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if info, failed := entry.Info(); failed == nil && parts[entry.Name()] {
			present += info.Size()
		} else {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return total, present, err
}

// fetch completes a file in dir. After a cut it goes on, for as long as that gets it further.
func (h Hub) fetch(ctx context.Context, model string, file hubFile, dir string, report func(int64)) error {
	part, err := os.OpenFile(filepath.Join(dir, file.part()), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer part.Close()
	have, err := part.Seek(0, io.SeekEnd)
	for err == nil && have < file.size {
		before := have
		if have, err = h.extend(ctx, model, file, part, have, report); have > before && ctx.Err() == nil {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	sum := file.hash()
	if _, err := io.Copy(sum, io.NewSectionReader(part, 0, have)); err != nil {
		return err
	}
	if fmt.Sprintf("%x", sum.Sum(nil)) != file.sum {
		return errors.Join(errors.New("it does not match the hub's checksum, and was thrown away"), os.Remove(part.Name()))
	}
	path := filepath.Join(dir, file.name)
	if err := errors.Join(part.Sync(), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return atomicfile.Rename(part.Name(), path)
}

func (f hubFile) hash() hash.Hash {
	if len(f.sum) == 2*sha256.Size {
		return sha256.New()
	}
	blob := sha1.New()
	fmt.Fprintf(blob, "blob %d\x00", f.size)
	return blob
}

// extend makes one request for the rest of a file, and returns how much of it is there then.
func (h Hub) extend(ctx context.Context, model string, file hubFile, part *os.File, have int64, report func(int64)) (int64, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(stallTimeout, func() { cancel(noAnswer(stallTimeout)) })
	defer stalled.Stop()
	resp, err := h.request(ctx, &http.Client{Transport: h.Transport}, http.MethodGet, model, file, have)
	if err != nil {
		return have, err
	}
	defer resp.Body.Close()
	at := have
	if resp.StatusCode == http.StatusOK {
		at = 0 // a server without ranges starts over
	} else if resp.StatusCode != http.StatusPartialContent {
		return have, fmt.Errorf("the hub answered %s", resp.Status)
	}
	for err == nil && at < file.size {
		var n int64
		n, err = io.CopyN(io.NewOffsetWriter(part, at), resp.Body, min(64<<10, file.size-at))
		at += n
		stalled.Reset(stallTimeout)
		report(at)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the connection was cut")
	}
	return max(have, at), err
}
