package cache

import (
	"encoding/binary"
	"math"
	"reflect"
	"time"
)

// Values are stored as their exported fields in order, with no names or types. gob and JSON
// spend half a millisecond on their own set-up, which is a sixth of what a submission may add.

func encode(out []byte, v reflect.Value) []byte {
	length := func(n int) { out = binary.AppendVarint(out, int64(n)) }
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		if t, _ := v.Interface().(time.Time); !t.IsZero() {
			return binary.AppendVarint(out, t.UnixNano())
		}
		length(0)
	case v.CanInt():
		out = binary.AppendVarint(out, v.Int())
	case v.CanUint():
		out = binary.AppendVarint(out, int64(v.Uint()))
	case v.Kind() == reflect.Bool && v.Bool():
		length(1)
	case v.IsZero() && v.Kind() != reflect.Struct:
		length(0)
	case v.Kind() == reflect.String:
		length(v.Len())
		out = append(out, v.String()...)
	case v.Kind() == reflect.Pointer:
		length(1)
		out = encode(out, v.Elem())
	case v.Kind() == reflect.Slice:
		length(v.Len())
		for i := range v.Len() {
			out = encode(out, v.Index(i))
		}
	case v.Kind() == reflect.Map:
		length(v.Len())
		for key, value := range v.Seq2() {
			out = encode(encode(out, key), value)
		}
	default: // a struct; any other kind is a bug, and panics
		for i := range v.NumField() {
			if v.Field(i).CanInterface() {
				out = encode(out, v.Field(i))
			}
		}
	}
	return out
}

// decoder reads what encode wrote. Once it has failed, it reads only zeros.
type decoder struct {
	data   []byte
	text   string // the same bytes, for strings to share
	at     int
	failed bool
}

func (d *decoder) number(most int64) int64 {
	n, size := binary.Varint(d.data[d.at:])
	d.failed = d.failed || size <= 0 || n > most
	if d.failed {
		return 0
	}
	d.at += size
	return n
}

// length refuses a count that the remaining bytes could not hold, so that damage cannot exhaust memory.
func (d *decoder) length() int {
	return int(max(0, d.number(int64(len(d.data)-d.at-1))))
}

func (d *decoder) decode(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanInt():
		v.SetInt(d.number(math.MaxInt64))
	case v.CanUint():
		v.SetUint(uint64(d.number(math.MaxInt64)))
	case kind == reflect.Bool:
		v.SetBool(d.number(1) == 1)
	case kind == reflect.Struct:
		d.decodeStruct(v)
	case kind == reflect.String:
		if n := d.length(); d.at+n <= len(d.text) {
			v.SetString(d.text[d.at : d.at+n])
			d.at += n
		}
	default:
		if n := d.length(); n > 0 {
			d.decodeMany(v, n)
		}
	}
}

func (d *decoder) decodeStruct(v reflect.Value) {
	if v.Type() == reflect.TypeFor[time.Time]() {
		if nanoseconds := d.number(math.MaxInt64); nanoseconds != 0 {
			v.Set(reflect.ValueOf(time.Unix(0, nanoseconds).UTC()))
		}
		return
	}
	for i := range v.NumField() {
		if field := v.Field(i); field.CanSet() {
			d.decode(field)
		}
	}
}

func (d *decoder) decodeMany(v reflect.Value, n int) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(v.Elem())
	case reflect.Slice:
		v.Grow(n)
		v.SetLen(n)
		for i := range n {
			d.decode(v.Index(i))
		}
	default:
		v.Set(reflect.MakeMap(v.Type()))
		for range n {
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			d.decode(key)
			d.decode(value)
			v.SetMapIndex(key, value)
		}
	}
}
