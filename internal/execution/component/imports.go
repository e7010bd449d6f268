package component

import (
	"os"
	"path/filepath"

	"github.com/loam-iac/loam/internal/stack/config"
)

// liftImports blanks the import blocks in the run's copy of the module. The engine accepts them only in
// the root, which has them instead.
func (p *planner) liftImports() error {
	files, err := os.OpenRoot(p.Run.ConfigDir())
	if err != nil {
		return err
	}
	defer files.Close()
	for _, block := range p.module.Imports {
		name := filepath.FromSlash(block.File)
		text, err := files.ReadFile(name)
		if err != nil {
			return err
		}
		// The file may be a link to one that others use.
		if err := files.Remove(name); err != nil {
			return err
		}
		if err := files.WriteFile(name, blank(text, block), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// blank keeps the line breaks, so that the engine's errors name the lines that the author sees.
func blank(text []byte, block config.Import) []byte {
	line := 1
	for i, char := range text {
		if char == '\n' {
			line++
		} else if line >= block.FirstLine && line <= block.LastLine {
			text[i] = ' '
		}
	}
	return text
}
