//go:build !linux

package engine

import "os"

func reserve(*os.File, int64) error { return nil }
