package signing

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Link allows one thing on one object to whoever holds it, for clients that send no token.
type Link struct {
	Purpose   string
	ID        string
	ExpiresAt time.Time
}

// Sign returns the link as one segment of a URL's path.
func (l Link) Sign(key []byte) string {
	claim := fmt.Sprintf("%s.%s.%d", l.Purpose, l.ID, l.ExpiresAt.Unix())
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(claim))
	return claim + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// ParseLink checks a link's signature. Its expiry is the caller's to judge.
func ParseLink(key []byte, signed string) (Link, bool) {
	parts := strings.Split(signed, ".")
	if len(parts) != 4 {
		return Link{}, false
	}
	seconds, err := strconv.ParseInt(parts[2], 10, 64)
	link := Link{Purpose: parts[0], ID: parts[1], ExpiresAt: time.Unix(seconds, 0)}
	return link, err == nil && hmac.Equal([]byte(link.Sign(key)), []byte(signed))
}
