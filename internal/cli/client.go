package cli

import (
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hashicorp/go-tfe"
	"github.com/spf13/cobra"
)

// serverFromEnv never falls back on go-tfe's default address, which would send the token to another service.
func serverFromEnv() (address, token string, err error) {
	address, token = trimmedEnv("TFE_ADDRESS"), trimmedEnv("TFE_TOKEN")
	switch {
	case address == "":
		err = errors.New("no server: set TFE_ADDRESS")
	case !strings.HasPrefix(address, "https://"):
		err = fmt.Errorf("TFE_ADDRESS %q must start with https://", address)
	case token == "":
		err = errors.New("no token: set TFE_TOKEN")
	}
	return address, token, err
}

func connect() (*tfe.Client, error) {
	address, token, err := serverFromEnv()
	if err != nil {
		return nil, err
	}
	client, err := tfe.NewClient(&tfe.Config{Address: address, Token: token})
	return client, unreachable(address, err)
}

// unreachable explains why the first request has failed, if it has.
func unreachable(address string, err error) error {
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		return fmt.Errorf("the certificate of %s is not trusted: set SSL_CERT_FILE to the server's ca.pem", address)
	}
	if err != nil {
		return fmt.Errorf("reaching TFE_ADDRESS: %w", err)
	}
	return nil
}

// explain says what go-tfe's terse errors mean for the thing that was asked for.
func explain(what string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, tfe.ErrUnauthorized):
		return errors.New("the server refused the token in TFE_TOKEN: it is unknown, revoked or expired")
	case errors.Is(err, tfe.ErrResourceNotFound):
		return fmt.Errorf("%s does not exist, or the token may not do this", what)
	}
	return errors.New(strings.TrimSpace(strings.ReplaceAll(err.Error(), "\n\n", ": ")))
}

func printJSON(cmd *cobra.Command, result any) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

// commentary is where all but a command's result goes. A result in JSON has the standard output to itself.
func commentary(cmd *cobra.Command, asJSON bool) io.Writer {
	if asJSON {
		return cmd.ErrOrStderr()
	}
	return cmd.OutOrStdout()
}
