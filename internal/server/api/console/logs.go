package console

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"

	"github.com/loam-iac/loam/internal/server/api/door"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

// logPiece is the most bytes in one answer to the script.
const logPiece = 1 << 20

// runLog answers with a whole log as text or, from an offset, with one piece that keeps the log's start and end marks.
func runLog(r *request) error {
	var link string
	if err := r.View(func(s *session.Session) error {
		run, err := runs.Get(s, r.PathValue("run"))
		if err != nil {
			return err
		}
		phase := model.Phase(r.PathValue("phase"))
		job, err := runs.Job(s, phase, map[model.Phase]string{model.PhasePlan: run.PlanID, model.PhaseApply: run.ApplyID}[phase])
		if err == nil {
			link = job.LogLink
		}
		return err
	}); err != nil {
		return err
	}
	reader, err := r.Service.AuthenticateLink(link)
	if err != nil {
		return err
	}
	start, _ := strconv.ParseUint(r.query("offset"), 10, 40)
	r.Response.Header().Set("Content-Type", "text/plain; charset=utf-8")
	for offset := int64(start); ; {
		var piece []byte
		if err := r.Service.View(r.Context(), reader, func(s *session.Session) (err error) {
			piece, err = runs.ReadLog(s, offset, logPiece)
			return err
		}); err != nil {
			return errors.Join(door.ErrAnswered, err)
		}
		offset += int64(len(piece))
		isLast := len(piece) == 0 || r.query("offset") != ""
		if r.query("offset") == "" {
			piece = colours.ReplaceAll(bytes.Trim(piece, "\x02\x03"), nil)
		}
		if _, err := r.Response.Write(piece); err != nil || isLast {
			return nil //nolint:nilerr // A client that has left cannot be told.
		}
	}
}

var colours = regexp.MustCompile(`\x1b\[[0-9;]*m`)
