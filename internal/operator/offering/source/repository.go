package source

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// repository is one ref of a Git repository.
type repository struct {
	// remote is what git is given. It holds no credentials.
	remote string
	// origin is SCHEME://HOST of a repository that is reached by HTTP, and user what its address had before the host.
	origin string
	user   *url.Userinfo
	ssh    bool
	local  bool
	// ref is empty for the default branch.
	ref string
}

var (
	scpLike = regexp.MustCompile(`^(\w[\w.-]*@)?\w[\w.-]*:[^:@]+$`)
	// plainRef leaves out what git would read as an option, a refspec or a revision.
	plainRef  = regexp.MustCompile(`^[^-+\x00-\x20~^:?*[\\][^\x00-\x20~^:?*[\\]*$`)
	commitish = regexp.MustCompile(`^[0-9a-f]{4,40}$`)
)

func (a address) repository() (repository, error) {
	r := repository{remote: a.location, ref: a.query.Get("ref")}
	if !a.isGit() {
		return r, invalid("an Offering reads its module from Git or a registry, and not from %s", a.kind())
	}
	for _, name := range slices.Sorted(maps.Keys(a.query)) {
		if name == "sshkey" {
			return r, invalid("the source has an sshkey; put the key into the Secret that gitSecret names")
		}
		if name != "ref" && name != "depth" {
			return r, invalid("a Git source takes ref and depth, and not %.40q", name)
		}
	}
	if r.ref != "" && !plainRef.MatchString(r.ref) {
		return r, invalid("the ref %.100q is not the name of a branch, a tag or a commit", r.ref)
	}
	switch {
	case shorthand.MatchString(a.location):
		r.remote = "https://" + strings.TrimSuffix(a.location, ".git") + ".git"
	case strings.HasPrefix(a.location, "/"):
		r.remote = "file://" + a.location
	case !strings.Contains(a.location, "://") && scpLike.MatchString(a.location):
		r.ssh = true
		return r, nil
	}
	return r.withURL()
}

func (r repository) withURL() (repository, error) {
	remote, err := url.Parse(r.remote)
	if err != nil || strings.HasPrefix(remote.Host, "-") {
		return r, invalid("the repository's address is not valid; write it as https://HOST/PATH, ssh://USER@HOST/PATH or USER@HOST:PATH")
	}
	switch remote.Scheme {
	case "https", "http":
		r.origin, r.user, remote.User = remote.Scheme+"://"+remote.Host, remote.User, nil
	case "ssh", "git":
		if _, has := remote.User.Password(); has {
			return r, invalid("only an address that begins with https:// or http:// can hold a password")
		}
		r.ssh = remote.Scheme == "ssh"
	case "file":
		r.local = true
	default:
		return r, invalid("a repository's address begins with https://, http://, ssh://, git:// or file://, or is USER@HOST:PATH")
	}
	r.remote = remote.String()
	return r, nil
}

func (r repository) label(commit string) string {
	short := commit[:7]
	if strings.HasPrefix(commit, r.ref) && (r.ref == "" || commitish.MatchString(r.ref)) {
		return short
	}
	return r.ref + " (" + short + ")"
}
