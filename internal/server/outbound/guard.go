package outbound

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
)

// ErrForbidden marks an address that the guard refused.
var ErrForbidden = errors.New("the server's administrator can allow it with --allow-outbound")

// Guard keeps connections off addresses that are not public.
type Guard struct {
	// Allowed are the ranges that may be reached all the same.
	Allowed []netip.Prefix
	// Lookup and Dial are the system's unless set.
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// reserved are the ranges that package netip calls global, and that may still lead inside.
var reserved = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("240.0.0.0/4"), netip.MustParsePrefix("::/96"),
	netip.MustParsePrefix("64:ff9b::/32"), netip.MustParsePrefix("2002::/16"),
}

func (g Guard) permits(address netip.Addr) bool {
	holds := func(p netip.Prefix) bool { return p.Contains(address) }
	return slices.ContainsFunc(g.Allowed, holds) ||
		(address.IsGlobalUnicast() && !address.IsPrivate() && !slices.ContainsFunc(reserved, holds))
}

// resolve returns a host's permitted addresses. Connections go to those, so that a second lookup
// cannot answer differently.
func (g Guard) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	lookup := g.Lookup
	if lookup == nil {
		lookup = net.DefaultResolver.LookupNetIP
	}
	found, err := lookup(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	var permitted []netip.Addr
	for _, address := range found {
		address = address.Unmap().WithZone("")
		if g.permits(address) {
			permitted = append(permitted, address)
		}
	}
	if len(permitted) == 0 {
		return nil, fmt.Errorf("%s is not a public address; %w", host, ErrForbidden)
	}
	return permitted, nil
}

func (g Guard) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	permitted, err := g.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	dial := g.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	var conn net.Conn
	for _, ip := range permitted {
		if conn, err = dial(ctx, network, net.JoinHostPort(ip.String(), port)); err == nil {
			break
		}
	}
	return conn, err
}
