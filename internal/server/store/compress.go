package store

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Both are made at their first use, which spares the commands that are no server. Only a wrong option can make that fail.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithWindowSize(partSize), zstd.WithLowerEncoderMem(true))
		return encoder
	})
	expander = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
		return decoder
	})
)

func compress(plain []byte) []byte { return compressor().EncodeAll(plain, nil) }

func expand(compressed []byte) ([]byte, error) { return expander().DecodeAll(compressed, nil) }

// compressJSON leaves a short text as it is.
func compressJSON(text []byte) []byte {
	if len(text) < 512 {
		return text
	}
	return compress(text)
}

// expandJSON knows zstd by its first byte, with which no JSON begins.
func expandJSON(stored []byte) ([]byte, error) {
	if !bytes.HasPrefix(stored, []byte("(")) {
		return stored, nil
	}
	return expand(stored)
}
