package tools

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/opentofu/tofudl/branding"
)

// The makers' public keys. HashiCorp's is the one in hc-install, which does not export it.
var (
	openTofuKey = branding.DefaultGPGKey
	//go:embed hashicorp.asc
	hashiCorpKey string
)

const keyHeader = "-----BEGIN PGP PUBLIC KEY BLOCK-----"

// readKeys takes any number of armored blocks.
func readKeys(armored string) (keys openpgp.EntityList, err error) {
	for _, block := range strings.Split(armored, keyHeader)[1:] {
		more, err := openpgp.ReadArmoredKeyRing(strings.NewReader(keyHeader + block))
		if err != nil {
			return nil, err
		}
		keys = append(keys, more...)
	}
	return keys, nil
}

// keysFromEnvironment returns the content of the file that LOAM_TOOL_KEYS names.
func keysFromEnvironment() (string, error) {
	file := strings.TrimSpace(os.Getenv("LOAM_TOOL_KEYS"))
	if file == "" {
		return "", nil
	}
	armored, err := os.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("LOAM_TOOL_KEYS: %w", err)
	}
	if keys, err := readKeys(string(armored)); err != nil || len(keys) == 0 {
		return "", errors.Join(fmt.Errorf("LOAM_TOOL_KEYS: %s does not hold OpenPGP public keys in armored form", file), err)
	}
	return string(armored), nil
}

// verify makes sure that a release's list of checksums was signed by its makers, or with one of the client's own keys.
func (c *Client) verify(ctx context.Context, r Release, list []byte) error {
	signature, err := c.get(ctx, r.Signature)
	if err != nil {
		// Not wrapped: the release exists, and the caller must not go on to say that it does not.
		return errors.New("getting the signature of the release's checksums: " + err.Error())
	}
	keys, err := readKeys(r.Keys + "\n" + c.Keys)
	if err != nil {
		return fmt.Errorf("reading the keys for %s: %w", shown(r.Signature), err)
	}
	_, err = openpgp.CheckDetachedSignature(keys, bytes.NewReader(list), bytes.NewReader(signature), nil)
	// A release outlives the key that signed it, and a maker can extend a key after loam was built. A revoked key is refused.
	if err != nil && !errors.Is(err, pgperrors.ErrKeyExpired) {
		return fmt.Errorf("%s is not its makers' signature of %s: %w", shown(r.Signature), shown(r.Checksums), err)
	}
	return nil
}
