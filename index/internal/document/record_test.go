package document

import (
	"bytes"
	"fmt"
	"reflect"
	"testing"
	"time"
)

// filled gives every field of a Record a value, also those that are added later.
func filled(t testing.TB) (r Record) {
	for i, fields := 0, reflect.ValueOf(&r).Elem(); i < fields.NumField(); i++ {
		switch field := fields.Field(i); {
		case field.Kind() == reflect.String:
			field.SetString(fmt.Sprint("tëxt ", i))
		case field.Kind() == reflect.Bool:
			field.SetBool(true)
		case field.CanInt():
			field.SetInt(int64(-i))
		case field.CanUint():
			field.SetUint(uint64(i))
		case field.CanFloat():
			field.SetFloat(0.1)
		case field.Type() == reflect.TypeFor[time.Time]():
			field.Set(reflect.ValueOf(time.Date(1000*i, 1, 2, 3, 4, 5, i, time.UTC)))
		default:
			t.Fatalf("no value for a %s", field.Type())
		}
	}
	return r
}

func TestEveryFieldOfARecordIsStored(t *testing.T) {
	want := filled(t)
	var got Record
	if err := got.Decode(string(want.Append(nil))); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v, %v\nwant %+v", got, err, want)
	}
}

func TestRecordReadsWithFewerFieldsOrMore(t *testing.T) {
	var older Record
	if err := older.Decode("\x01u\x07"); err != nil || !reflect.DeepEqual(older, Record{URL: "u", Revision: 7}) {
		t.Errorf("with two fields: %+v, %v", older, err)
	}
	want := filled(t)
	var newer Record
	if err := newer.Decode(string(want.Append(nil)) + "\x03new"); err != nil || !reflect.DeepEqual(newer, want) {
		t.Errorf("with one more field: %+v, %v", newer, err)
	}
	if err := new(Record).Decode("\x05u"); err == nil {
		t.Error("a record that ends inside a field was read")
	}
}

func FuzzDecodeRecord(f *testing.F) {
	whole := filled(f)
	f.Add(string(whole.Append(nil)))
	f.Fuzz(func(t *testing.T, stored string) {
		var first, second Record
		if first.Decode(stored) != nil {
			return
		}
		again := first.Append(nil)
		if err := second.Decode(string(again)); err != nil || !bytes.Equal(second.Append(nil), again) {
			t.Errorf("%+v became %+v, %v", first, second, err)
		}
	})
}
