package control

import (
	"fmt"
	"strings"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// Clients know a log's start and end by these bytes. They are added on reading.
const (
	startOfLog = 0x02
	endOfLog   = 0x03
)

// maxLogRead is the most bytes that one read returns.
const maxLogRead = 1 << 20

func (s *Session) appendLog(log *store.Blob, text []byte) error {
	for i, b := range text {
		if b == startOfLog || b == endOfLog {
			text[i] = ' '
		}
	}
	return s.tx.Append(log, text)
}

// AppendJobLog adds text at an offset into the output of the caller's attempt.
func (s *Session) AppendJobLog(offset int64, text []byte) error {
	_, job, err := s.heldJob()
	if err != nil {
		return err
	}
	log, err := store.Blobs.Get(s.tx, job.ID)
	if err != nil || log.Size >= MaxLog {
		return err
	}
	have := log.Size - job.LogStart
	if offset < 0 || offset > have {
		return model.Invalid("offset", "the log has %d bytes, so text cannot go at offset %d", have, offset)
	}
	text = text[min(have-offset, int64(len(text))):]
	if log.Size+int64(len(text)) >= MaxLog {
		text = fmt.Appendf(text, "\nThe log has reached %d MiB. The rest is not kept.\n", MaxLog>>20)
	}
	return s.appendLog(log, text)
}

// remark adds the server's own words to a job's log, leaving out what the log already ends with.
func (f flow) remark(job *model.Job, text string) error {
	if text == "" {
		return nil
	}
	log, err := store.Blobs.Get(f.tx, job.ID)
	if err != nil {
		return err
	}
	tail, err := f.tx.ReadBlob(log.ID, max(log.Size-2*model.MaxText, job.LogStart), 2*model.MaxText)
	if err != nil {
		return err
	}
	if reason := strings.TrimSpace(f.run.Error); strings.Contains(string(tail), reason) {
		text = strings.TrimSpace(strings.TrimPrefix(text, reason))
	}
	if text == "" {
		return nil
	}
	return f.appendLog(log, []byte("\n"+text+"\n"))
}

// ReadLog returns part of the log whose link the caller holds.
func (s *Session) ReadLog(offset, limit int64) ([]byte, error) {
	link := s.caller.link
	if link.Purpose != linkLog {
		return nil, errBadLink
	}
	job, err := store.Jobs.Get(s.tx, link.ID)
	if err != nil {
		return nil, err
	}
	if s.now.After(link.ExpiresAt) && job.Ended() && s.now.After(job.EndedAt.Add(linkLife)) {
		return nil, errBadLink
	}
	log, err := store.Blobs.Get(s.tx, job.ID)
	if err != nil {
		return nil, err
	}
	// With its markers the log has its text at 1 to Size, and its end at Size+1.
	end := offset + min(limit, maxLogRead)
	if offset > log.Size+1 || end <= offset {
		return nil, nil
	}
	var part []byte
	if offset == 0 {
		part, offset = append(part, startOfLog), 1
	}
	text, err := s.tx.ReadBlob(log.ID, offset-1, end-offset)
	part = append(part, text...)
	if job.Ended() && end > log.Size+1 {
		part = append(part, endOfLog)
	}
	return part, err
}
