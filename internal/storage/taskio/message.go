package taskio

import (
	"arrayd/internal/chunk/codec"
	"arrayd/internal/storage/checksum"
	"arrayd/internal/storage/storeerr"
)

// A message is a body and its checksum. It lasts only as long as its query, so it is no part of the stored format.

// readMessage has parse read the whole body of a message.
func readMessage(thing string, message []byte, parse func(*codec.Input) error) error {
	body, err := checksum.Unseal(message)
	if err != nil {
		return storeerr.Damaged(thing, err)
	}
	in := codec.NewInput(body)
	err = parse(in)
	if err == nil {
		err = in.Finish()
	}
	if err != nil {
		return storeerr.Damaged(thing, err)
	}
	return nil
}
