package stack

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/loam-iac/loam/internal/operator/reconcile"
)

// files returns what the spec has to upload, by path.
func (p *pass) files(ctx context.Context) (map[string][]byte, error) {
	files, err := p.configMapFiles(ctx)
	if err != nil {
		return nil, fmt.Errorf("spec.filesFrom: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(p.spec.Files)) {
		if _, taken := files[name]; taken {
			return nil, reconcile.Stall(reconcile.ReasonInvalidSpec, "spec.files: %q is in spec.filesFrom too", name)
		}
		files[name] = []byte(p.spec.Files[name])
	}
	return files, checkPaths(files)
}

func (p *pass) configMapFiles(ctx context.Context) (map[string][]byte, error) {
	from, files := p.spec.FilesFrom, map[string][]byte{}
	if from == nil {
		return files, nil
	}
	var keys []string
	for _, item := range from.Items {
		keys = append(keys, item.Key)
	}
	values, err := p.ConfigMapFiles(ctx, string(from.ConfigMap), keys...)
	if err != nil || len(keys) == 0 {
		return values, err
	}
	for _, item := range from.Items {
		files[item.Path] = values[item.Key]
	}
	return files, nil
}

func checkPaths(files map[string][]byte) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !fs.ValidPath(name) || name == "." {
			return reconcile.Stall(reconcile.ReasonInvalidSpec, "The file %q needs a plain relative path, such as vpc/main.tf", name)
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, isFile := files[dir]; isFile {
				return reconcile.Stall(reconcile.ReasonInvalidSpec, "%q cannot be both a file and the directory of %q", dir, name)
			}
		}
	}
	return nil
}
