package toolstest

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/stretchr/testify/require"
)

func newSigner(t testing.TB) (signer *openpgp.Entity, public string) {
	signer, err := openpgp.NewEntity("Releases", "", "releases@example.com", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	require.NoError(t, err)
	var text strings.Builder
	armored, err := armor.Encode(&text, openpgp.PublicKeyType, nil)
	require.NoError(t, err)
	require.NoError(t, signer.Serialize(armored))
	require.NoError(t, armored.Close())
	return signer, text.String()
}

// Sign returns a detached signature.
func (s *Server) Sign(content []byte) []byte {
	var signature bytes.Buffer
	require.NoError(s.t, openpgp.DetachSign(&signature, s.signer, bytes.NewReader(content), nil))
	return signature.Bytes()
}

// KeysFile returns a value for LOAM_TOOL_KEYS.
func (s *Server) KeysFile() string {
	file := filepath.Join(s.t.TempDir(), "keys.asc")
	require.NoError(s.t, os.WriteFile(file, []byte(s.Keys), 0o600))
	return file
}
