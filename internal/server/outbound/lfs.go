package outbound

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxPointer is the size beyond which Git LFS takes no file for a pointer.
	maxPointer = 1024
	// lfsBatch is the most objects that hosts take in one request.
	lfsBatch     = 100
	lfsMediaType = "application/vnd.git-lfs+json"
)

// pointer is a file that stands for an object in Git LFS, if its attributes say so.
type pointer struct {
	lfsObject
	// file is its path in its own repository.
	file  string
	entry tar.Header
	text  string
}

type lfsObject struct {
	OID  string `json:"oid"`
	Size int64  `json:"size"`
}

// lfsLink is an address, with the headers that it needs.
type lfsLink struct {
	Href   string            `json:"href"`
	Header map[string]string `json:"header"`
}

type lfsAnswer struct {
	OID     string `json:"oid"`
	Actions struct {
		Download lfsLink `json:"download"`
	} `json:"actions"`
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
}

var pointerPattern = regexp.MustCompile(
	`^version https://git-lfs\.github\.com/spec/v1\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\nsize (\d{1,18})\s*$`)

func readPointer(file string, entry tar.Header, text string) (pointer, bool) {
	parts := pointerPattern.FindStringSubmatch(text)
	if parts == nil {
		return pointer{}, false
	}
	size, _ := strconv.ParseInt(parts[2], 10, 64) // The pattern admits only what fits.
	return pointer{lfsObject: lfsObject{OID: parts[1], Size: size}, file: file, entry: entry, text: text}, true
}

func (p *packer) addLargeFiles(ctx context.Context, c checkout, pointers []pointer) error {
	if len(pointers) == 0 {
		return nil
	}
	// A bare repository has its attributes read from the index.
	if _, err := c.git(ctx, nil, "read-tree", c.sha); err != nil {
		return err
	}
	for batch := range slices.Chunk(pointers, lfsBatch) {
		tracked, err := p.addUntracked(ctx, c, batch)
		if err != nil {
			return err
		}
		if err := p.addTracked(ctx, c, tracked); err != nil {
			return err
		}
	}
	return nil
}

// addUntracked adds as they are the files that only read like pointers, and returns the others.
func (p *packer) addUntracked(ctx context.Context, c checkout, pointers []pointer) (tracked []pointer, err error) {
	args := []string{"check-attr", "--cached", "-z", "filter", "--"}
	for _, found := range pointers {
		args = append(args, found.file)
	}
	listing, err := c.git(ctx, nil, args...)
	if err != nil {
		return nil, err
	}
	for _, found := range pointers {
		if strings.Contains("\x00"+listing, "\x00"+found.file+"\x00filter\x00lfs\x00") {
			tracked = append(tracked, found)
		} else if err := p.add(found.entry, strings.NewReader(found.text)); err != nil {
			return nil, err
		}
	}
	return tracked, nil
}

func (p *packer) addTracked(ctx context.Context, c checkout, pointers []pointer) error {
	if len(pointers) == 0 {
		return nil
	}
	answers, err := c.askLFS(ctx, pointers)
	if err != nil {
		return fmt.Errorf("%s is in Git LFS, and cannot be fetched: %w", pointers[0].file, err)
	}
	for _, found := range pointers {
		if err := p.download(ctx, c, found, answers[found.OID]); err != nil {
			return fmt.Errorf("%s is in Git LFS, and cannot be fetched: %w", found.file, err)
		}
	}
	return nil
}

func (p *packer) download(ctx context.Context, c checkout, found pointer, answer lfsAnswer) error {
	if strings.Contains(found.text, "\next-") {
		return errors.New("it needs an extension of Git LFS, which the server does not run")
	}
	if answer.Actions.Download.Href == "" {
		return fmt.Errorf("the host does not give it: %.200q", cmp.Or(answer.Error.Message, "it has no such object"))
	}
	request, err := c.lfsRequest(ctx, http.MethodGet, answer.Actions.Download, nil)
	if err != nil {
		return err
	}
	body, err := c.client.download(request)
	if err != nil {
		return err
	}
	defer body.Close()
	sum := sha256.New()
	found.entry.Size = found.Size
	if err := p.add(found.entry, io.TeeReader(io.LimitReader(body, found.Size), sum)); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != found.OID {
		return errors.New("what the host gave does not have the pointer's checksum")
	}
	return nil
}

// askLFS returns where each object can be downloaded.
func (c checkout) askLFS(ctx context.Context, pointers []pointer) (map[string]lfsAnswer, error) {
	question := struct {
		Operation string      `json:"operation"`
		Objects   []lfsObject `json:"objects"`
	}{Operation: "download"}
	for _, found := range pointers {
		question.Objects = append(question.Objects, found.lfsObject)
	}
	text, err := json.Marshal(question)
	if err != nil {
		return nil, err
	}
	server, err := c.lfsServer(ctx)
	if err != nil {
		return nil, err
	}
	server.Href = strings.TrimSuffix(server.Href, "/") + "/objects/batch"
	request, err := c.lfsRequest(ctx, http.MethodPost, server, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", lfsMediaType)
	request.Header.Set("Content-Type", lfsMediaType)
	if _, text, err = c.client.do(request); err != nil {
		return nil, err
	}
	var answer struct {
		Objects []lfsAnswer `json:"objects"`
	}
	if json.Unmarshal(text, &answer) != nil {
		return nil, fmt.Errorf("%s does not answer as a Git LFS server", request.URL.Host)
	}
	answers := map[string]lfsAnswer{}
	for _, object := range answer.Objects {
		answers[object.OID] = object
	}
	return answers, nil
}

// lfsServer looks where Git LFS does: in .lfsconfig, and else beside the repository.
func (c checkout) lfsServer(ctx context.Context) (lfsLink, error) {
	if settings, err := c.settingsIn(ctx, ".lfsconfig"); err != nil || settings["lfs.url"] != "" {
		return lfsLink{Href: settings["lfs.url"]}, err
	}
	if strings.HasPrefix(c.address, "ssh:") {
		return c.lfsServerOverSSH(ctx)
	}
	return lfsLink{Href: strings.TrimSuffix(c.address, ".git") + ".git/info/lfs"}, nil
}

// lfsServerOverSSH trades the SSH key for a web address and a short-lived credential.
func (r *Remote) lfsServerOverSSH(ctx context.Context) (server lfsLink, err error) {
	address, err := url.Parse(r.address)
	if err != nil {
		return server, err
	}
	if _, err := r.transport(ctx); err != nil {
		return server, err
	}
	quoted := "'" + strings.ReplaceAll(strings.TrimPrefix(address.Path, "/"), "'", `'\''`) + "'"
	answer, err := r.output(ctx, nil, "ssh", "-F", "ssh_config", "-p", cmp.Or(address.Port(), usualPorts["ssh"]),
		"-l", address.User.Username(), "--", address.Hostname(), "git-lfs-authenticate "+quoted+" download")
	if err != nil {
		return server, err
	}
	if json.Unmarshal([]byte(answer), &server) != nil {
		return server, errors.New("the host does not answer git-lfs-authenticate")
	}
	return server, nil
}

// lfsRequest adds the connection's token only for the connection's own address, and only if the link has no credential.
func (r *Remote) lfsRequest(ctx context.Context, method string, link lfsLink, body io.Reader) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, link.Href, body)
	if err != nil {
		return nil, errors.New("its address is not valid")
	}
	if base, err := url.Parse(r.connection.BaseURL); err == nil && r.connection.Token != "" && sameOrigin(base, request.URL) {
		request.Header.Set("Authorization", r.authorization())
	}
	for name, value := range link.Header {
		request.Header.Set(name, value)
	}
	return request, nil
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && unusualPort(a) == unusualPort(b)
}
