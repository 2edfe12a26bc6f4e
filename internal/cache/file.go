package cache

import (
	"encoding/binary"
	"hash/adler32"
	"reflect"
)

// A file is its stamp, an entry and a checksum, without which a damaged number would pass for a true one.

func (q Query[T]) load() entry[T] { return unpack[T](q.Folder.read(q.Name), q.Stamp) }

func (q Query[T]) store(e entry[T]) { _ = q.Folder.write(q.Name, pack(e, q.Stamp)) }

func pack[T any](e entry[T], stamp string) []byte {
	body := encode(encode(nil, reflect.ValueOf(stamp)), reflect.ValueOf(e))
	return binary.BigEndian.AppendUint32(body, adler32.Checksum(body))
}

// unpack returns the zero entry for anything but a whole file with this stamp.
func unpack[T any](data []byte, stamp string) entry[T] {
	end := len(data) - adler32.Size
	if end < 0 || adler32.Checksum(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return entry[T]{}
	}
	d := decoder{data: data[:end], text: string(data[:end])}
	var stored string
	var e entry[T]
	d.decode(reflect.ValueOf(&stored).Elem())
	if stored == stamp {
		d.decode(reflect.ValueOf(&e).Elem())
	}
	if d.failed || d.at != end {
		return entry[T]{}
	}
	return e
}
