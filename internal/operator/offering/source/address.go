package source

import (
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"strings"
)

// address is a source in its parts: [GETTER::]LOCATION[//DIR][?QUERY]. No error quotes one, as it may hold a password.
type address struct {
	getter, location string
	// dir is the module's directory within the package, and "." for its top.
	dir   string
	query url.Values
}

var (
	getterPrefix = regexp.MustCompile(`^([A-Za-z0-9]+)::`)
	// registryAddress is [HOST/]NAMESPACE/NAME/SYSTEM.
	registryAddress = regexp.MustCompile(`^(?:([^/@:]+\.[^/@:]+(?::\d+)?)/)?([0-9A-Za-z][\w-]*/[0-9A-Za-z][\w-]*/[0-9a-z]+)$`)
	// shorthand is a repository at one of the hosts that the engines know, with a directory after a single slash.
	shorthand = regexp.MustCompile(`^((?:github\.com|bitbucket\.org)/[^/]+/[^/]+)(?:/(.*))?$`)
)

func parseAddress(source string) (address, error) {
	var a address
	if match := getterPrefix.FindStringSubmatch(source); match != nil {
		a.getter, source = match[1], source[len(match[0]):]
	}
	source, query, _ := strings.Cut(source, "?")
	var err error
	if a.query, err = url.ParseQuery(query); err != nil {
		return a, invalid("what follows the ? in the source is not a valid query")
	}
	afterScheme := 0
	if at := strings.Index(source, "://"); at >= 0 {
		afterScheme = at + len("://")
	}
	location, dir, _ := strings.Cut(source[afterScheme:], "//")
	a.location = source[:afterScheme] + location
	if match := shorthand.FindStringSubmatch(a.location); match != nil {
		a.location, dir = match[1], path.Join(match[2], dir)
	}
	a.dir = path.Join(".", dir)
	if !fs.ValidPath(a.dir) || strings.ContainsAny(a.dir, "\n\r\x00") {
		return a, invalid("the directory after the // in the source is not within the package")
	}
	return a, nil
}

// pinned returns the source of one commit. It has no depth, with which the engines can clone only a branch or a tag.
func (a address) pinned(commit string) string {
	source := a.location
	if a.getter != "" {
		source = a.getter + "::" + source
	}
	if a.dir != "." {
		source += "//" + a.dir
	}
	return source + "?ref=" + commit
}

// registryModule is a module's place in a registry.
type registryModule struct {
	host string
	// path is NAMESPACE/NAME/SYSTEM.
	path, dir string
}

const publicRegistry = "registry.opentofu.org"

func (a address) inRegistry() (registryModule, bool) {
	match := registryAddress.FindStringSubmatch(a.location)
	if match == nil || a.getter != "" || len(a.query) > 0 {
		return registryModule{}, false
	}
	module := registryModule{host: strings.ToLower(match[1]), path: match[2], dir: a.dir}
	if module.host == "" {
		module.host = publicRegistry
	}
	return module, true
}

func (a address) isGit() bool {
	if a.getter != "" {
		return a.getter == "git"
	}
	return shorthand.MatchString(a.location) || strings.HasPrefix(a.location, "git@") || strings.HasPrefix(a.location, "git://")
}

func (a address) isHTTP() bool {
	return a.getter == "" && (strings.HasPrefix(a.location, "https://") || strings.HasPrefix(a.location, "http://"))
}

// kind names a source that is neither in Git nor in a registry.
func (a address) kind() string {
	switch {
	case a.getter != "":
		return "a source that begins with " + a.getter + "::"
	case a.isHTTP():
		return "an HTTP address (that of a repository needs git:: before it)"
	case strings.HasPrefix(a.location, "."), strings.HasPrefix(a.location, "/"), strings.HasPrefix(a.location, "file://"):
		return "a local path"
	case strings.HasPrefix(a.location, "oci://"):
		return "an OCI repository"
	case strings.Contains(a.location, ".amazonaws.com/"):
		return "an S3 bucket"
	case strings.Contains(a.location, "googleapis.com/"):
		return "a GCS bucket"
	}
	return "a source that is neither git::URL nor [HOST/]NAMESPACE/NAME/SYSTEM"
}
