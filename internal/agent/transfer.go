package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

func (w *work) downloadState(ctx context.Context, dir *runDir) (state []byte, err error) {
	err = w.download(ctx, "the state", agentproto.RouteGetState, dir, func(r io.Reader) (err error) {
		state, err = io.ReadAll(r)
		return err
	})
	return state, err
}

// download fetches the whole answer before use reads it, so that a broken connection is tried again
// and a broken archive is not.
func (w *work) download(ctx context.Context, what, route string, dir *runDir, use func(io.Reader) error) error {
	file, err := os.OpenFile(dir.transfer(), os.O_RDONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	err = retry(ctx, w.log, "downloading "+what, func() error {
		return w.server.call(ctx, request{route: route, out: func(answer io.Reader) error {
			err := writeFile(file.Name(), func(to io.Writer) error {
				_, err := io.Copy(to, answer)
				return err
			})
			if _, local := errors.AsType[*os.PathError](err); local {
				return final(err)
			}
			return err
		}})
	})
	if err != nil {
		return fmt.Errorf("downloading %s: %w", what, err)
	}
	return use(file)
}

func (w *work) upload(ctx context.Context, what, route, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	err = retry(ctx, w.log, "uploading "+what, func() error {
		return finalIfTooLarge(w.server.call(ctx, request{route: route, in: io.NewSectionReader(file, 0, info.Size())}))
	})
	if err != nil {
		return fmt.Errorf("uploading %s (%d bytes): %w", what, info.Size(), err)
	}
	return nil
}

// finalIfTooLarge ends the tries at a body that a proxy will never let through.
func finalIfTooLarge(err error) error {
	if answered(err, http.StatusRequestEntityTooLarge) {
		return final(err)
	}
	return err
}

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
