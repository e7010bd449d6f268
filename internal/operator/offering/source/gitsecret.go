package source

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// authenticate prepares git with the Secret's credentials, or else with those in the repository's address.
func (g *git) authenticate(r repository, secret map[string][]byte) error {
	switch {
	case len(secret) > 0 && r.ssh:
		if err := needKeys(secret, "SSH", "ssh-privatekey", "known_hosts"); err != nil {
			return err
		}
		return g.useKey(secret["ssh-privatekey"], secret["known_hosts"])
	case len(secret) > 0 && r.origin != "":
		if err := needKeys(secret, "HTTP", "username", "password"); err != nil {
			return err
		}
		return g.usePassword(r.origin, strings.TrimSpace(string(secret["username"])), strings.TrimRight(string(secret["password"]), "\r\n"))
	case len(secret) > 0:
		return invalid("gitSecret is for a repository that is reached by HTTP or SSH")
	case r.user != nil:
		password, _ := r.user.Password()
		return g.usePassword(r.origin, r.user.Username(), password)
	}
	return nil
}

func needKeys(secret map[string][]byte, transport string, keys ...string) error {
	for _, key := range keys {
		if len(secret[key]) == 0 {
			return invalid("over %s, the Secret of gitSecret needs %s; it has: %s",
				transport, strings.Join(keys, " and "), strings.Join(slices.Sorted(maps.Keys(secret)), ", "))
		}
	}
	return nil
}

// usePassword gives git a credential helper for one origin. Unlike a header, its answer does not follow a redirect to another.
func (g *git) usePassword(origin, username, password string) error {
	if strings.ContainsAny(username+password, "\r\n\x00") {
		return invalid("the username or the password for Git has more than one line")
	}
	const helper = `!answer() { printf 'username=%s\npassword=%s\n' "$LOAM_GIT_USERNAME" "$LOAM_GIT_PASSWORD"; }; answer`
	g.settings = append(g.settings, [2]string{"credential.helper", ""}, [2]string{"credential." + origin + ".helper", helper})
	g.env = append(g.env, "LOAM_GIT_USERNAME="+username, "LOAM_GIT_PASSWORD="+password)
	// A name without a password is a token.
	if secret := cmp.Or(password, username); secret != "" {
		g.secrets = append(g.secrets, secret)
	}
	return nil
}

func (g *git) useKey(key, knownHosts []byte) error {
	for name, content := range map[string][]byte{"identity": key, "known_hosts": knownHosts} {
		// ssh takes no key with carriage returns, or without a last line break.
		text := strings.TrimSpace(strings.ReplaceAll(string(content), "\r", "")) + "\n"
		if err := os.WriteFile(filepath.Join(g.dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	g.env = append(g.env, "GIT_SSH_VARIANT=ssh", "GIT_SSH_COMMAND=ssh -F /dev/null -i identity -o IdentitiesOnly=yes -o IdentityAgent=none"+
		" -o BatchMode=yes -o StrictHostKeyChecking=yes -o UserKnownHostsFile=known_hosts -o GlobalKnownHostsFile=/dev/null")
	return nil
}
