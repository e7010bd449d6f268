package tfeclient

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	tailTimeout = 5 * time.Second
	// longestLog is beyond what any server keeps. It ends the search in a log that ignores offsets.
	longestLog = 1 << 32
)

// LogTail returns the end of a log, of at most size bytes, without waiting for more. Cut is whether anything came before.
func (c *Client) LogTail(ctx context.Context, logURL string, size int) (text string, cut bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, tailTimeout)
	defer cancel()
	part, err := c.readLog(ctx, logURL, 0, size+1)
	if cut = len(part) > size; cut && err == nil {
		var end int64
		if end, err = c.logEnd(ctx, logURL, int64(size)); err == nil {
			part, err = c.readLog(ctx, logURL, max(end-int64(size), 0), size)
		}
		// The first line lacks its start.
		if _, rest, found := bytes.Cut(part, []byte("\n")); found && len(bytes.Trim(rest, "\x03\n")) > 0 {
			part = rest
		}
	}
	return readable(strings.Trim(string(part), "\x02\x03")), cut, err
}

// logEnd finds an offset at or a little past the end of a log that is known to be longer than size. The API does not tell a log's length.
func (c *Client) logEnd(ctx context.Context, logURL string, size int64) (int64, error) {
	within, beyond := size, int64(0)
	for beyond == 0 || beyond-within > size/8+1 {
		offset := within * 2
		if beyond > 0 {
			offset = (within + beyond) / 2
		}
		if offset > longestLog {
			return 0, fmt.Errorf("the log has no end within %d bytes", int64(longestLog))
		}
		part, err := c.readLog(ctx, logURL, offset, 1)
		if err != nil {
			return 0, err
		}
		if len(part) > 0 {
			within = offset
		} else {
			beyond = offset
		}
	}
	return beyond, nil
}

// readLog sends no token: the URL is signed, and may be another host's.
func (c *Client) readLog(ctx context.Context, logURL string, offset int64, limit int) ([]byte, error) {
	address, err := url.Parse(logURL)
	if err != nil {
		return nil, err
	}
	address.RawQuery = fmt.Sprintf("limit=%d&offset=%d", limit, offset)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	resp, err := c.do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return io.ReadAll(io.LimitReader(resp.Body, int64(limit)))
}

// readable replaces each line of an engine's JSON log by what it has for a person.
func readable(log string) string {
	var text strings.Builder
	for line := range strings.Lines(log) {
		var entry logEntry
		if !strings.HasPrefix(line, "{") || json.Unmarshal([]byte(line), &entry) != nil || entry.Level == "" {
			text.WriteString(line)
			continue
		}
		text.WriteString(strings.TrimSpace(entry.Message+"\n"+entry.Diagnostic.Detail) + "\n")
	}
	return text.String()
}

// logEntry is a line of an engine's JSON log.
type logEntry struct {
	Level      string `json:"@level"`
	Message    string `json:"@message"`
	Diagnostic struct{ Detail string }
}
