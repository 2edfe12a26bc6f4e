package cache

import (
	"encoding/binary"
	"hash/adler32"
	"reflect"
	"testing"
	"time"

	"gsub/internal/cluster"
)

func sampleEntry(t testing.TB) entry[cluster.Snapshot] {
	s, err := cluster.Load("../../advise/testdata/qos.json")
	if err != nil {
		t.Fatal(err)
	}
	s.User = cluster.User{Name: "é\xff", Parents: map[string]string{"a": "root", "": ""}, Associations: []cluster.Association{{QOS: []string{"", "x"}}}}
	return entry[cluster.Snapshot]{Answer: s, Answered: time.Unix(1e9, 5).UTC(), Waited: -1}
}

func TestASnapshotComesBackAsItWent(t *testing.T) {
	want := sampleEntry(t)
	data := pack(want, "stamp")
	if got := unpack[cluster.Snapshot](data, "stamp"); !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v\nwant %+v", got.Answer, want.Answer)
	}
	for i := range data {
		data[i] ^= 1
		if unpack[cluster.Snapshot](data, "stamp").Answer != nil || unpack[cluster.Snapshot](data[:i], "stamp").Answer != nil {
			t.Fatalf("damage at byte %d went unseen", i)
		}
		data[i] ^= 1
	}
}

// FuzzUnpack mends the checksum, so that the decoder itself meets the damage.
func FuzzUnpack(f *testing.F) {
	sample := pack(sampleEntry(f), "")
	f.Add(sample[:len(sample)-adler32.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		e := unpack[cluster.Snapshot](binary.BigEndian.AppendUint32(body[:len(body):len(body)], adler32.Checksum(body)), "")
		if again := unpack[cluster.Snapshot](pack(e, ""), ""); !reflect.DeepEqual(again, e) {
			t.Errorf("%+v comes back as %+v", e, again)
		}
	})
}
