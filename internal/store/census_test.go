package store

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/internal/page"
	"freshet/internal/rights"
)

// countByHand is a census that reads every listing.
func (f *fixture) countByHand(hidden *rights.Hidden) (c Census, troubledPages, holds int) {
	f.t.Helper()
	f.must(f.EachListing(func(tx *Tx, l Listing) error {
		if l.Out() != "" || hidden.Has(l.URL, l.Source) {
			return nil
		}
		c.Pages, c.Bytes = c.Pages+1, c.Bytes+int64(l.Size)
		if l.Quarantined() {
			c.Quarantined++
		} else if l.Revision > l.Released {
			c.Waiting++
		}
		if tx.inGrace(l) {
			troubledPages++
		}
		_, held, err := tx.Hold(l)
		if held {
			holds++
		}
		return err
	}))
	return c, troubledPages, holds
}

func (f *fixture) wantTrueCensus(hidden ...*rights.Hidden) {
	f.t.Helper()
	for _, h := range append(hidden, nil) {
		want, troubledPages, held := f.countByHand(h)
		got, err := f.CensusWithout(h)
		f.must(err)
		sites := got.Sites
		if got.Sites = nil; !reflect.DeepEqual(got, want) {
			f.t.Fatalf("without %+v: got %+v, want %+v", h, got, want)
		}
		for _, s := range sites {
			want.Pages, troubledPages = want.Pages-s.Pages, troubledPages-s.Troubled
		}
		holds, err := f.Holds("")
		if f.must(err); h == nil && (want.Pages != 0 || troubledPages != 0 || len(holds) != held) {
			f.t.Fatalf("the sites are %+v, and %d of %d holds are listed", sites, len(holds), held)
		}
	}
}

func TestTheCensusIsTrueAfterAnyHistory(t *testing.T) {
	f, random := newFixture(t), rand.New(rand.NewPCG(1, 2))
	f.db.NoSync = true
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	const other, closed = "https://other.example/", source + "staff/"
	limit := func(source string, folders ...string) *rights.Hidden {
		return rights.NewRules([]rights.Rule{{Source: source, Folders: folders, Audience: rights.Audience{"staff"}}}).For(rights.Visitor{})
	}
	for range 400 {
		url, from := pick(source, closed, source+"Staff/", other)+pick("", "a", "b"), pick("", source, closed, other+"feed")
		var err error
		switch random.IntN(12) {
		case 0:
			_, err = f.AddOrder(RemovalOrder{URL: url, Reason: page.Owner})
		case 1:
			_, _, err = f.Repeal(func(RemovalOrder) bool { return true })
		case 2:
			f.release()
			f.now = f.now.Add(grace / 3)
		case 3:
			_, err = f.DropSource(from)
		case 4:
			_, err = f.Accept(url, false)
		default:
			prepared, _ := Prepare(page.Page{URL: url, Source: from, Content: page.Content{Text: pick("", themed("otter"), themed("mink"))}})
			err = f.Update(func(tx *Tx) (err error) {
				switch random.IntN(8) {
				case 0:
					_, err = tx.Remove(url, page.NotFound)
				case 1:
					_, err = tx.Forget(url, f.now.Add(time.Hour))
				default:
					_, err = tx.Put(prepared, Path(random.IntN(2)))
				}
				return err
			})
		}
		f.must(err)
		f.wantTrueCensus(limit(closed, closed), limit(source, source), limit(other+"feed"))
	}
}

func TestDamageLeavesTheCensusTrue(t *testing.T) {
	f := newFixture(t)
	f.putSite(3, "otter")
	spoil := func(table []byte, key string) {
		f.must(f.Update(func(tx *Tx) error { return tx.bolt.Bucket(table).Put([]byte(key), []byte("spoilt")) }))
	}
	spoil(tallies.name, tallyKey("https://example.org", source))
	f.wantTrueCensus()
	f.putSite(4, "otter")
	f.wantTrueCensus()
	spoil(listings.name, source+"p1")
	f.putSite(2, "otter")
	f.wantTrueCensus()
}

// fullListing has every field set, so that a field which is not packed is noticed.
func fullListing(url string) (l Listing) {
	value := reflect.ValueOf(&l).Elem()
	for i := range value.NumField() {
		switch field := value.Field(i); field.Kind() {
		case reflect.String:
			field.SetString(value.Type().Field(i).Name)
		case reflect.Bool:
			field.SetBool(true)
		case reflect.Struct:
			field.Set(reflect.ValueOf(time.Unix(1_800_000_000-int64(i*i), int64(i/2)).UTC()))
		default:
			field.Set(reflect.ValueOf(1000 + i).Convert(field.Type()))
		}
	}
	l.URL = url
	return l
}

func TestListingsOfFormat1ArePackedWholeAndCounted(t *testing.T) {
	f := newFixture(t)
	want := []Listing{fullListing(source), {URL: source + "a", Source: source, Revision: 2, Fault: "empty", Trouble: Faulty, TroubleSince: f.now}}
	for i := range 17 * chunk {
		want = append(want, Listing{URL: fmt.Sprintf("https://site%d.example/%d", i%3, i), Revision: uint64(i), Size: i})
	}
	slices.SortFunc(want, func(a, b Listing) int { return strings.Compare(a.URL, b.URL) })
	f.must(f.Update(func(tx *Tx) error {
		for i, l := range want {
			table := NewTable[Listing]("listings")
			if i > len(want)-5 { // an earlier attempt has come so far
				table = listings
			}
			f.must(table.Put(tx, l.URL, l))
		}
		return formats.Delete(tx, "listings")
	}))
	f.must(f.Close())

	f = openFixture(t, f.dir)
	var got []Listing
	f.must(f.EachListing(func(_ *Tx, l Listing) error {
		got = append(got, l)
		return nil
	}))
	if !slices.Equal(got, want) {
		t.Errorf("got %d listings, the first %+v", len(got), got[0])
	}
	f.wantTrueCensus()
}

func BenchmarkWalk(b *testing.B) {
	const pages = 20_000
	s, err := Open(b.TempDir()+"/"+FileName, Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer s.Close()
	now := time.Now()
	err = s.Update(func(tx *Tx) (err error) {
		for i := 0; i < pages && err == nil; i++ {
			err = tx.save(Listing{
				URL: fmt.Sprintf("%smanual/chapter/page-%06d.html", source, i), Source: source, Route: page.ByLink, Revision: 1, Released: 1, Hash: 1 << 63,
				Found: now, Changed: now, Seen: now, Indexed: now.Add(time.Hour + 1), Searchable: now.Add(time.Hour + 2),
			})
		}
		return err
	})
	for err == nil && b.Loop() {
		err = s.EachListing(func(*Tx, Listing) error { return nil })
	}
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*pages), "ns/page")
}
