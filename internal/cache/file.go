package cache

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
)

// A file is a gob and its checksum: gob alone would take a damaged number for a true one.

func (q Query[T]) load() entry[T] {
	data := q.Folder.read(q.Name)
	if len(data) < crc32.Size {
		return entry[T]{}
	}
	body, sum := data[:len(data)-crc32.Size], data[len(data)-crc32.Size:]
	var e entry[T]
	if crc32.ChecksumIEEE(body) != binary.BigEndian.Uint32(sum) ||
		gob.NewDecoder(bytes.NewReader(body)).Decode(&e) != nil || e.Stamp != q.Stamp {
		return entry[T]{}
	}
	return e
}

func (q Query[T]) store(e entry[T]) {
	e.Stamp = q.Stamp
	var body bytes.Buffer
	if gob.NewEncoder(&body).Encode(e) == nil {
		_ = q.Folder.write(q.Name, binary.BigEndian.AppendUint32(body.Bytes(), crc32.ChecksumIEEE(body.Bytes())))
	}
}
