package outbound

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// remoteGit runs a command that reaches the host: its options, the repository's address, and then some refs.
// The first address that works is kept.
func (r *Remote) remoteGit(ctx context.Context, command []string, refs ...string) (string, error) {
	settings, err := r.transport(ctx)
	if err != nil {
		return "", err
	}
	at := func(address string) (string, error) {
		return r.git(ctx, settings, slices.Concat(command, []string{"--", address}, refs)...)
	}
	answer, err := at(r.address)
	if err != nil && r.otherAddress != "" && ctx.Err() == nil {
		first := err
		if answer, err = at(r.otherAddress); err != nil {
			return "", eitherFailure(first, err)
		}
		r.address = r.otherAddress
	}
	r.otherAddress = ""
	return answer, err
}

// eitherFailure names both failures if they differ by more than the suffix, as only one is about the real repository.
func eitherFailure(first, second error) error {
	if strings.ReplaceAll(first.Error(), ".git", "") == strings.ReplaceAll(second.Error(), ".git", "") {
		return first
	}
	return errors.Join(first, second)
}

// transport returns the settings that keep git to the host's addresses which the guard permits.
func (r *Remote) transport(ctx context.Context) ([][2]string, error) {
	host, err := url.Parse(r.address)
	if err != nil {
		return nil, err
	}
	permitted, err := r.client.guard.resolve(ctx, host.Hostname())
	if err != nil {
		return nil, err
	}
	if host.Scheme != "ssh" {
		return r.overHTTP(host, permitted), nil
	}
	return r.overSSH(ctx, host, permitted[0])
}

// authorization is the header that carries the connection's token.
func (r *Remote) authorization() string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(cmp.Or(r.connection.Username, "oauth2")+":"+r.connection.Token))
}

func (r *Remote) overHTTP(host *url.URL, permitted []netip.Addr) [][2]string {
	addresses := make([]string, len(permitted))
	for i, ip := range permitted {
		addresses[i] = ip.String()
		if ip.Is6() {
			addresses[i] = "[" + ip.String() + "]"
		}
	}
	port := cmp.Or(host.Port(), usualPorts[host.Scheme])
	settings := [][2]string{
		{"http.curloptResolve", fmt.Sprintf("%s:%s:%s", host.Hostname(), port, strings.Join(addresses, ","))},
		{"http.followRedirects", "false"},
	}
	if r.connection.Token == "" {
		return settings
	}
	return append(settings, [2]string{"http.extraHeader", "Authorization: " + r.authorization()})
}

// overSSH keeps ssh from the server's own keys and settings. Its files are in the scratch repository, where git runs.
func (r *Remote) overSSH(ctx context.Context, host *url.URL, permitted netip.Addr) ([][2]string, error) {
	if r.keys.SSHKey == "" {
		return nil, errors.New("the OAuth client has an ssh address, and its token has no ssh-key")
	}
	if err := r.makeScratch(ctx); err != nil {
		return nil, err
	}
	checking := "yes"
	if r.keys.KnownHosts == "" {
		checking = "accept-new"
	}
	alias := host.Hostname()
	if port := host.Port(); port != "" && port != "22" {
		alias = "[" + alias + "]:" + port
	}
	config := fmt.Sprintf("HostName %s\nHostKeyAlias %s\nStrictHostKeyChecking %s\n", permitted, alias, checking) +
		"IdentityFile ssh_key\nIdentitiesOnly yes\nIdentityAgent none\nBatchMode yes\nConnectTimeout 20\nServerAliveInterval 20\n" +
		"UserKnownHostsFile known_hosts\nGlobalKnownHostsFile /dev/null\nHashKnownHosts no\nUpdateHostKeys no\nCheckHostIP no\nLogLevel ERROR\n"
	// ssh takes no key that was saved on Windows or pasted without its last line end.
	key := strings.ReplaceAll(strings.TrimSpace(r.keys.SSHKey), "\r\n", "\n") + "\n"
	for name, content := range map[string]string{
		"ssh_config": config, "ssh_key": key, "known_hosts": r.trustedHosts(),
	} {
		if err := os.WriteFile(filepath.Join(r.scratch, name), []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	return [][2]string{{"core.sshCommand", "ssh -F ssh_config"}, {"ssh.variant", "ssh"}}, nil
}

func (r *Remote) trustedHosts() string { return cmp.Or(r.keys.KnownHosts, r.KnownHosts()) }

// KnownHosts returns the host keys that ssh has accepted so far.
func (r *Remote) KnownHosts() string {
	if r.scratch == "" {
		return ""
	}
	known, _ := os.ReadFile(filepath.Join(r.scratch, "known_hosts")) // Without SSH there is none.
	return string(known)
}
