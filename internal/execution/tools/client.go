package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/version"
)

const (
	// maxIndex bounds a list of versions or of checksums.
	maxIndex = 32 << 20
	// maxSilence is how long a host may send nothing.
	maxSilence = time.Minute
)

// Client reads what the tools' makers publish.
type Client struct {
	// Mirror, if set, is an absolute directory or a URL that has each https://HOST/PATH as HOST/PATH. No other host is asked.
	Mirror string `json:"mirror,omitempty"`
	// Keys are armored OpenPGP keys that are trusted beside the makers'.
	Keys string `json:"keys,omitempty"`
	// Progress, if set, hears of each download as it begins, goes on and ends.
	Progress func(Transfer) `json:"-"`
}

// Transfer is how far a download has come.
type Transfer struct {
	Name string
	// Total is negative if the host did not say.
	Done, Total int64
	Ended       bool
}

// ClientFromEnvironment reads LOAM_TOOL_MIRROR and LOAM_TOOL_KEYS.
func ClientFromEnvironment() (c Client, err error) {
	if c.Keys, err = keysFromEnvironment(); err != nil {
		return c, err
	}
	switch c.Mirror = strings.TrimSpace(os.Getenv("LOAM_TOOL_MIRROR")); {
	case c.Mirror == "":
	case strings.Contains(c.Mirror, "://"):
		if at, err := url.Parse(c.Mirror); err != nil || !isPrivate(at) {
			return c, errors.New("LOAM_TOOL_MIRROR must be a directory or an https URL")
		}
	default:
		if c.Mirror, err = filepath.Abs(c.Mirror); err == nil {
			_, err = os.ReadDir(c.Mirror)
		}
		if err != nil {
			return c, fmt.Errorf("LOAM_TOOL_MIRROR: %w", err)
		}
	}
	return c, nil
}

// isPrivate tells whether nobody on the way can change an answer, and so a checksum.
func isPrivate(at *url.URL) bool {
	address, _ := netip.ParseAddr(at.Hostname())
	return at.Scheme == "https" || at.Scheme == "http" && (address.IsLoopback() || at.Hostname() == "localhost")
}

// locate returns the URL or file that stands for a maker's URL.
func (c *Client) locate(published string) (string, error) {
	at, err := url.Parse(published)
	if err != nil || !isPrivate(at) {
		return "", fmt.Errorf("%s is not an https URL", shown(published))
	}
	within := path.Join("/", at.Host, at.Path)
	switch {
	case c.Mirror == "":
		return published, nil
	case !isURL(c.Mirror):
		return filepath.Join(c.Mirror, within), nil
	}
	return strings.TrimSuffix(c.Mirror, "/") + (&url.URL{Path: within, RawQuery: at.RawQuery}).String(), nil
}

func isURL(location string) bool { return strings.Contains(location, "://") }

// shown leaves out the parts of a URL that may be credentials.
func shown(location string) string {
	if !isURL(location) {
		return location
	}
	at, err := url.Parse(location)
	if err != nil {
		return "the URL"
	}
	return at.Scheme + "://" + at.Host + at.Path
}

var web = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
	if len(via) >= 10 || isPrivate(via[0].URL) && !isPrivate(next.URL) {
		return fmt.Errorf("refusing the redirect to %s", shown(next.URL.String()))
	}
	return nil
}}

// open returns the content of a URL or a file, and its size. If there is none, the error is an fs.ErrNotExist.
func open(ctx context.Context, location string) (io.ReadCloser, int64, error) {
	if !isURL(location) {
		info, err := os.Stat(location)
		if err != nil {
			return nil, 0, errors.Unwrap(err)
		}
		file, err := os.Open(location)
		return file, info.Size(), err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return nil, 0, errors.New("it is malformed")
	}
	req.Header.Set("User-Agent", "loam/"+version.String())
	resp, err := web.Do(req)
	switch {
	case err != nil:
		return nil, 0, errors.Unwrap(err) // Without the URL, which may hold credentials.
	case resp.StatusCode == http.StatusOK:
		return resp.Body, resp.ContentLength, nil
	case resp.StatusCode == http.StatusNotFound:
		err = fmt.Errorf("%s: %w", resp.Status, fs.ErrNotExist)
	default:
		err = errors.New(resp.Status)
	}
	return nil, 0, errors.Join(err, resp.Body.Close())
}

// watcher is told of each write.
type watcher func(n int)

func (w watcher) Write(p []byte) (int, error) {
	w(len(p))
	return len(p), nil
}

// read copies a URL or a file of at most limit bytes.
func read(ctx context.Context, location string, to io.Writer, limit int64, progress func(done, total int64)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(fmt.Errorf("nothing came for %s", maxSilence)) })
	defer silence.Stop()
	var done int64
	content, total, err := open(ctx, location)
	if err == nil {
		defer content.Close()
		if total <= limit {
			progress(0, total)
			_, err = io.Copy(io.MultiWriter(to, watcher(func(n int) {
				silence.Reset(maxSilence)
				done += int64(n)
				progress(done, total)
			})), io.LimitReader(content, limit+1))
		}
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", shown(location), cmp.Or(context.Cause(ctx), err))
	case max(done, total) > limit:
		return fmt.Errorf("%s is larger than %d MiB", shown(location), limit>>20)
	}
	return nil
}

func (c *Client) get(ctx context.Context, published string) ([]byte, error) {
	location, err := c.locate(published)
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	err = read(ctx, location, &content, maxIndex, func(int64, int64) {})
	return bytes.TrimPrefix(content.Bytes(), []byte("\ufeff")), err
}

func (c *Client) getJSON(ctx context.Context, published string, into any) error {
	text, err := c.get(ctx, published)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", shown(published), err)
	}
	return nil
}
