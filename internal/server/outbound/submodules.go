package outbound

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/loam-iac/loam/internal/server/model"
)

const (
	submoduleMode = "160000"
	// maxSubmodules counts those at all levels.
	maxSubmodules = 200
)

// submodule is a commit of another repository at a path of this one.
type submodule struct{ path, sha, address string }

func (p *packer) addSubmodules(ctx context.Context, c checkout) error {
	submodules, err := c.submodules(ctx)
	if err != nil {
		return err
	}
	for _, s := range submodules {
		place := path.Join(c.place, s.path)
		_, inDir := below(p.dir, place)
		_, holdsDir := below(place, p.dir)
		if !inDir && !holdsDir {
			continue
		}
		if p.submodules++; p.submodules > maxSubmodules {
			return fmt.Errorf("the repository has more than %d submodules", maxSubmodules)
		}
		if err := p.addSubmodule(ctx, c, s); err != nil {
			return fmt.Errorf("submodule %s: %w", s.path, err)
		}
	}
	return nil
}

func (p *packer) addSubmodule(ctx context.Context, parent checkout, s submodule) error {
	if parent.repository.RefusesSubmodules {
		return errors.New("it is not fetched, as vcs-repo.ingress-submodules is false; set that to true")
	}
	remote, err := parent.remoteOfSubmodule(s.address)
	if err != nil {
		return err
	}
	defer remote.Close()
	if err := remote.fetchPinned(ctx, s.sha); err != nil {
		return err
	}
	return p.addCommit(ctx, checkout{Remote: remote, sha: s.sha, place: path.Join(parent.place, s.path)})
}

// fetchPinned fetches a commit that need not be the head of anything. Some hosts give such a commit only with its history.
func (r *Remote) fetchPinned(ctx context.Context, sha string) error {
	direct := r.fetch(ctx, sha)
	if direct == nil || ctx.Err() != nil {
		return direct
	}
	if _, err := r.remoteGit(ctx, []string{"fetch", "--quiet", "--tags", "--no-auto-gc"}, "refs/heads/*:refs/heads/*"); err != nil {
		return direct
	}
	if _, err := r.git(ctx, nil, "cat-file", "-e", sha); err != nil {
		return fmt.Errorf("repository %s has no commit %s; it may not have been pushed", r.repository.Identifier, sha)
	}
	return nil
}

// submodules returns those that a recursive clone fetches. It leaves empty one that .gitmodules lacks, or marks "update = none".
func (c checkout) submodules(ctx context.Context) ([]submodule, error) {
	settings, err := c.settingsIn(ctx, ".gitmodules")
	if err != nil || len(settings) == 0 {
		return nil, err
	}
	sections := map[string]string{}
	for key, value := range settings {
		if section, is := strings.CutSuffix(key, ".path"); is && strings.HasPrefix(key, "submodule.") {
			sections[path.Clean(value)] = section
		}
	}
	listing, err := c.git(ctx, nil, "ls-tree", "-r", "-d", "-z", c.sha)
	if err != nil {
		return nil, err
	}
	var found []submodule
	for _, line := range splitAtNUL(listing) {
		rest, isSubmodule := strings.CutPrefix(line, submoduleMode+" commit ")
		sha, name, _ := strings.Cut(rest, "\t")
		if section := sections[name]; isSubmodule && section != "" && settings[section+".update"] != "none" {
			found = append(found, submodule{path: name, sha: sha, address: settings[section+".url"]})
		}
	}
	return found, nil
}

// settingsIn reads a file of the commit that is in the format of git's configuration.
func (c checkout) settingsIn(ctx context.Context, file string) (map[string]string, error) {
	if listed, err := c.git(ctx, nil, "ls-tree", c.sha, "--", file); err != nil || listed == "" {
		return nil, err // A file that the commit lacks sets nothing.
	}
	listing, err := c.git(ctx, nil, "config", "--no-includes", "-z", "--list", "--blob", c.sha+":"+file)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", file, err)
	}
	settings := map[string]string{}
	for _, line := range splitAtNUL(listing) {
		key, value, _ := strings.Cut(line, "\n")
		settings[key] = value
	}
	return settings, nil
}

// remoteOfSubmodule reaches a repository on the connection's own host as the connection does, and any other without credentials.
func (r *Remote) remoteOfSubmodule(given string) (*Remote, error) {
	address, err := resolveAddress(r.address, given)
	if err != nil {
		return nil, err
	}
	base, err := url.Parse(r.home.BaseURL)
	if err != nil {
		return nil, err
	}
	remote := &Remote{client: r.client, home: r.home, keys: r.keys}
	remote.repository = model.Repository{Identifier: address.Host + address.Path}
	remote.keys.KnownHosts = r.trustedHosts()
	switch {
	case sameHost(base, address):
		remote.connection = r.home
		address = onConnection(r.home, base, address)
	case address.Scheme == "ssh":
		return nil, fmt.Errorf("the OAuth client has no SSH key for %s, which is not its host; give the submodule an https address",
			address.Host)
	}
	remote.address = address.String()
	if !strings.HasSuffix(remote.address, ".git") {
		remote.otherAddress = remote.address + ".git"
	}
	return remote, nil
}

var (
	scpAddress = regexp.MustCompile(`^((?:[^/@:]+@)?[^/@:]+):/?([^/:].*)$`)
	// hostName admits no name that git's helpers could read differently from the guard.
	hostName = regexp.MustCompile(`^[0-9a-z_:][0-9a-z_:.-]*$`)
)

// resolveAddress reads the address of a submodule. Its errors do not quote it, as it may hold a password.
func resolveAddress(parent, given string) (*url.URL, error) {
	relative := strings.HasPrefix(given, "./") || strings.HasPrefix(given, "../")
	whole := given
	if relative {
		whole = parent
	} else if parts := scpAddress.FindStringSubmatch(given); parts != nil {
		whole = "ssh://" + parts[1] + "/" + escapePath(parts[2])
	}
	address, err := url.Parse(whole)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https" && address.Scheme != "ssh") {
		return nil, errors.New("its url in .gitmodules must be relative, or an http, https or ssh address")
	}
	name := address.Path
	if relative {
		name += "/" + model.RepositoryPath(given)
	}
	resolved := &url.URL{Scheme: address.Scheme, User: address.User, Host: strings.ToLower(address.Host), Path: path.Join("/", name)}
	if !hostName.MatchString(resolved.Hostname()) {
		return nil, errors.New("its url in .gitmodules has no valid host name")
	}
	return resolved, nil
}

// sameHost tells whether an address is on the connection's Git host. Another port of one protocol is another service.
func sameHost(base, address *url.URL) bool {
	if !strings.EqualFold(base.Hostname(), address.Hostname()) {
		return false
	}
	if (base.Scheme == "ssh") != (address.Scheme == "ssh") {
		return true
	}
	return unusualPort(base) == unusualPort(address)
}

var usualPorts = map[string]string{"http": "80", "https": "443", "ssh": "22"}

func unusualPort(address *url.URL) string {
	if address.Port() == usualPorts[address.Scheme] {
		return ""
	}
	return address.Port()
}

// onConnection moves an address on the connection's host to the protocol that the connection has credentials for.
func onConnection(connection model.ConnectionSettings, base, address *url.URL) *url.URL {
	moved := &url.URL{Scheme: base.Scheme, User: base.User, Host: base.Host, Path: address.Path}
	if connection.GitLab() && address.Scheme == "ssh" && base.Scheme != "ssh" {
		// A GitLab that is served below a path has that path only in its web addresses.
		moved.Path = path.Join("/", base.Path, address.Path)
	}
	return moved
}
