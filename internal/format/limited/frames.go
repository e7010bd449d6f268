package limited

import (
	"encoding/binary"
	"encoding/json"
	"io"
)

// A question is three frames: its limits, itself and what is attached. An answer is one. Each begins with its length.

func writeFrames(w io.Writer, frames ...[]byte) error {
	for _, frame := range frames {
		if err := binary.Write(w, binary.BigEndian, int64(len(frame))); err != nil {
			return err
		}
		if _, err := w.Write(frame); err != nil {
			return err
		}
	}
	return nil
}

func readFrame(r io.Reader) ([]byte, error) {
	var length int64
	if err := binary.Read(r, binary.BigEndian, &length); err != nil {
		return nil, err
	}
	frame := make([]byte, length)
	_, err := io.ReadFull(r, frame)
	return frame, err
}

func readJSON[T any](r io.Reader, into *T) error {
	frame, err := readFrame(r)
	if err != nil {
		return err
	}
	return json.Unmarshal(frame, into)
}
