// Package chromium runs a headless Chromium that cannot reach any network, and speaks the DevTools protocol to it.
//
// The kernel refuses the browser every socket but a Unix one, and the protocol runs over two inherited pipes,
// so there is no port through which another user could reach it.
package chromium

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
)

// startTime allows for a cold disk and a busy machine.
const startTime = time.Minute

// names are looked for on PATH. The headless shell comes first because it needs less time and memory.
var names = []string{"chromium-headless-shell", "chrome-headless-shell", "chromium", "chromium-browser", "google-chrome"}

var flags = []string{
	"--headless", "--remote-debugging-pipe", "--no-startup-window", "--no-first-run", "--password-store=basic", "--mute-audio",
	"--disable-gpu", "--disable-software-rasterizer", "--disable-dev-shm-usage", "--disable-crash-reporter", "--disable-breakpad",
	"--disable-extensions", "--disable-component-extensions-with-background-pages", "--disable-default-apps", "--disable-sync",
	"--disable-background-networking", "--disable-component-update", "--disable-field-trial-config", "--disable-hang-monitor",
	"--disable-background-timer-throttling", "--disable-renderer-backgrounding", "--disable-backgrounding-occluded-windows",
	"--block-new-web-contents", "--deny-permission-prompts", "--blink-settings=imagesEnabled=false", "--disable-remote-fonts",
	"--kiosk", "--force-prefers-reduced-motion", // less to draw
	// The system's resolver may be reached over a Unix socket, and a name that is looked up can carry data out.
	"--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server",
	"--disable-features=" + strings.Join([]string{
		// Each of these costs a process for every tab.
		"SpareRendererForSitePerProcess", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI", "PreloadTopChromeWebUI",
		"BackForwardCache", "Prerender2", "Translate", "MediaRouter", "OptimizationHints",
		// These cost a new frame and compositor for every page.
		"RenderDocument", "ProactivelySwapBrowsingInstance",
		// The fetcher decides which addresses a page may reach.
		"LocalNetworkAccessChecks",
	}, ","),
}

// The reasons for which no browser starts.
var (
	ErrNotFound    = errors.New("no Chromium is on PATH")
	ErrNoSandbox   = errors.New("the browser cannot set up its sandbox")
	errUnsupported = errors.New("it can be shut off from the network only on Linux, on amd64 or arm64")
)

// Find returns the path of the program that is named, or else of the first Chromium on PATH.
func Find(program string) (string, error) {
	if program != "" {
		return exec.LookPath(program)
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNotFound
}

// Sandboxed reports whether browsers start with their sandbox on. Chromium refuses to have it as root.
func Sandboxed() bool { return os.Geteuid() != 0 }

// Browser is a running Chromium. As a Session it takes the commands that concern no one tab.
type Browser struct {
	Session
	// Version is its name and number.
	Version string

	pid    int
	folder *folder
	exited <-chan error
}

// Start starts the program at path. Call Close to end it. It also ends with this process, however that ends.
func Start(ctx context.Context, path string) (*Browser, error) {
	dir, err := newFolder()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, flags...) //nolint:noctx // it outlives ctx
	cmd.Args = append(cmd.Args, "--user-data-dir="+dir.Name()+"/profile")
	if !Sandboxed() {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	// Our own environment may hold secrets.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir.Name(), "TMPDIR=" + dir.Name()}
	cmd.Env = append(cmd.Env, "DBUS_SESSION_BUS_ADDRESS=disabled:", "DBUS_SYSTEM_BUS_ADDRESS=disabled:")
	var output firstBytes
	cmd.Stderr, cmd.WaitDelay = &output, time.Second
	b, err := launch(cmd)
	if err != nil {
		dir.remove()
		return nil, err
	}
	b.folder = dir

	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	version, err := cdp.Call(ctx, b, browser.GetVersion, cdp.Empty{})
	if err != nil {
		b.Close()
		return nil, cmp.Or(output.complaint(), err)
	}
	b.Version = version.Product
	return b, nil
}

// launch starts cmd with the pipes that Chromium expects as its files 3 and 4.
func launch(cmd *exec.Cmd) (*Browser, error) {
	theirIn, commands, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	replies, theirOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, commands.Close())
	}
	defer theirOut.Close()
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	exited, err := startConfined(cmd)
	if err != nil {
		return nil, errors.Join(err, commands.Close(), replies.Close())
	}
	return &Browser{Session: Session{conn: newConn(replies, commands)}, pid: cmd.Process.Pid, exited: exited}, nil
}

// Close kills the browser with all its processes, and deletes its files. Call it once.
func (b *Browser) Close() {
	_ = syscall.Kill(-b.pid, syscall.SIGKILL) // it may have ended by itself
	_ = b.conn.pipe.Close()
	<-b.exited
	b.folder.remove()
}

// firstBytes keeps the start of what a browser prints, which is where it says why it cannot run.
type firstBytes []byte

func (f *firstBytes) Write(p []byte) (int, error) {
	const limit = 16 << 10
	*f = append(*f, p[:min(len(p), limit-len(*f))]...)
	return len(p), nil
}

var sandboxFailure = regexp.MustCompile(`No usable sandbox|SUID sandbox|setuid sandbox|Failed to move to new namespace|FATAL:\S*sandbox/`)

// complaint returns the first fatal line, or else the last line. It is nil if nothing was printed.
func (f *firstBytes) complaint() (last error) {
	for line := range strings.Lines(strings.TrimSpace(string(*f))) {
		head, text, tagged := strings.Cut(line, "] ")
		if !tagged {
			text = line
		}
		last = fmt.Errorf("%.300s", strings.TrimSpace(text))
		if sandboxFailure.MatchString(line) {
			return ErrNoSandbox
		}
		if strings.Contains(head, "FATAL") {
			break
		}
	}
	return last
}
