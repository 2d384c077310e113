package store

import (
	"fmt"
	"slices"

	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/weburl"
)

// A removal order also hides the duplicates ("copies") of its pages on the same site, or one of them would take the page's place in
// the results. To recognise later copies, the order keeps the text of each page that it hides, indexed by Duplicates.Keys.

// Duplicates is the test by which a search groups duplicate pages.
type Duplicates interface {
	// Keys returns a few hashes of a page, of which its duplicates share at least one.
	Keys(page.Content) []uint64
	Same(a, b page.Content) bool
}

// Copy is a duplicate page that a removal order hides without naming it.
type Copy struct {
	URL string `json:"url"`
	// Alias means that the order's URL leads to this page, so it stays hidden. Other copies return once their text is replaced.
	Alias bool `json:"alias,omitempty"`
}

type orderedCopy struct {
	Copy
	// Order is the key of the order.
	Order string `json:"order"`
	// Exempt says that the operator has reinstated this copy alone.
	Exempt bool `json:"exempt,omitempty"`
}

// orderedText identifies the text of a hidden page, kept for a removal order.
type orderedText struct {
	Order string `json:"order"`
	URL   string `json:"url"`
}

var (
	copies       = NewTable[orderedCopy]("order copies") // by URL, then order
	orderedTexts = newBlobTable("order texts")
	textKeys     = NewTable[orderedText]("order text keys") // by site, then hash
	// searchedOrders holds the orders whose sites have been searched for copies since they last gained a text.
	searchedOrders = NewTable[bool]("swept orders")
)

// maxCompared bounds the texts that a page is compared with for one key, since pages from one template share keys.
const maxCompared = 4

func (c orderedCopy) key() string { return c.URL + " " + c.Order }
func (t orderedText) key() string { return t.Order + " " + t.URL }

func hashPrefix(url string, hash uint64) string { return fmt.Sprintf("%s %x ", weburl.Site(url), hash) }

// Copies returns, for each of the given removal orders, the URLs of the copies that it hides.
func (tx *Tx) Copies(of []RemovalOrder) ([][]string, error) {
	byOrder := map[string][]string{}
	err := copies.Scan(tx, "", func(_ string, c orderedCopy) bool {
		if !c.Exempt {
			byOrder[c.Order] = append(byOrder[c.Order], c.URL)
		}
		return true
	})
	urls := make([][]string, len(of))
	for i, o := range of {
		urls[i] = byOrder[o.key()]
	}
	return urls, err
}

// ordersOnCopy returns the orders that hide url as a copy.
func (tx *Tx) ordersOnCopy(url string) (found []RemovalOrder, err error) {
	records, err := copies.All(tx, url+" ")
	if err != nil {
		return nil, err
	}
	for _, c := range records {
		o, inForce, err := orders.Get(tx, c.Order)
		if err != nil {
			return nil, err
		}
		if inForce && !c.Exempt {
			found = append(found, o)
		}
	}
	return found, nil
}

// keepText saves the text of a page that an order hides, and reports whether it is new. The first text is never overwritten, since a
// site often replaces such a page with a notice.
func (tx *Tx) keepText(o RemovalOrder, url string, data []byte) (bool, error) {
	text := orderedText{o.key(), url}
	if tx.store.opts.Duplicates == nil || orderedTexts.Has(tx, text.key()) {
		return false, nil
	}
	p, err := page.Packed{Data: data}.Unpack()
	if err != nil {
		return false, err
	}
	for _, hash := range tx.store.opts.Duplicates.Keys(p.Content) {
		if err := textKeys.Put(tx, hashPrefix(url, hash)+text.key(), text); err != nil {
			return false, err
		}
	}
	return true, orderedTexts.Put(tx, text.key(), data)
}

// keepStoredText is keepText for the last sound copy of a stored page.
func (tx *Tx) keepStoredText(o RemovalOrder, l Listing) error {
	showing := Latest
	if l.Quarantined() {
		showing = LastGood
	}
	data, ok, err := tx.copyOf(l.URL, showing)
	if !ok {
		return ignoreDamage(err)
	}
	_, err = tx.keepText(o, l.URL, data)
	return err
}

func (tx *Tx) keptText(text orderedText) (c page.Content, ok bool, err error) {
	data, ok, err := orderedTexts.Get(tx, text.key())
	if !ok {
		return c, false, ignoreDamage(err)
	}
	p, err := page.Packed{Data: data}.Unpack()
	return p.Content, err == nil, err
}

// hasKeptTexts reports whether any order keeps a text from url's site. It is cheap, and spares most sites the search for copies.
func (tx *Tx) hasKeptTexts(url string) (has bool, err error) {
	err = textKeys.Scan(tx, weburl.Site(url)+" ", func(string, orderedText) bool {
		has = true
		return false
	})
	return has, err
}

// hideIfCopy hides a page if its content duplicates a text that an order on its site has kept. The caller saves the listing.
func (tx *Tx) hideIfCopy(l *Listing, content page.Content) error {
	rule := tx.store.opts.Duplicates
	var candidates []orderedText
	for _, hash := range rule.Keys(content) {
		scanned := 0
		err := textKeys.Scan(tx, hashPrefix(l.URL, hash), func(_ string, text orderedText) bool {
			if !slices.Contains(candidates, text) {
				candidates = append(candidates, text)
			}
			scanned++
			return scanned < maxCompared
		})
		if err != nil {
			return err
		}
	}
	for _, text := range candidates {
		o, _, err := orders.Get(tx, text.Order)
		if err != nil {
			return err
		}
		c := orderedCopy{Copy: Copy{URL: l.URL}, Order: text.Order}
		if o.Covers(l.URL) || copies.Has(tx, c.key()) {
			continue
		}
		original, ok, err := tx.keptText(text)
		if err != nil {
			return err
		}
		if !ok || !rule.Same(original, content) {
			continue
		}
		// This line must precede the page's Removed line, so that a reader of the journal knows which order caused it.
		tx.Record(o.line(tx.now, journal.Ordered, c.Copy))
		if err := copies.Put(tx, c.key(), c); err != nil {
			return err
		}
		if err := tx.hide(l, o); err != nil {
			return err
		}
	}
	return nil
}

// checkCopies compares a page's new content with the orders on its site, before it is stored.
func (tx *Tx) checkCopies(l *Listing, p Prepared) error {
	if tx.store.opts.Duplicates == nil || l.Control {
		return nil
	}
	if l.Ordered != "" && p.Fault() == "" {
		content, err := p.Content()
		if err != nil {
			return err
		}
		if err := tx.releaseIfReplaced(l, content.Text); err != nil {
			return err
		}
		if err := tx.keepFirstText(l.URL, p.content.Data); err != nil {
			return err
		}
	}
	if has, err := tx.hasKeptTexts(l.URL); !has {
		return err
	}
	content, err := p.Content()
	if err != nil {
		return err
	}
	return tx.hideIfCopy(l, content)
}

// keepFirstText saves the text of a page that arrived after its removal order. Its copies may be stored already, so the order is
// marked for another search.
func (tx *Tx) keepFirstText(url string, data []byte) error {
	covering, err := tx.OrdersOn(url)
	if err != nil {
		return err
	}
	for _, o := range covering {
		isNew, err := tx.keepText(o, url, data)
		if isNew && err == nil {
			err = searchedOrders.Delete(tx, o.key())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// releaseIfReplaced stops hiding a page as a copy once little of that text is left, as on a front page that showed the latest post.
func (tx *Tx) releaseIfReplaced(l *Listing, text string) error {
	records, err := copies.All(tx, l.URL+" ")
	if err != nil || len(records) == 0 {
		return err
	}
	before, ok, err := tx.Page(l.URL)
	if !ok {
		return ignoreDamage(err)
	}
	for _, c := range records {
		// The order may keep no text of this copy. Then the stored one is what was hidden.
		hidden, kept, err := tx.keptText(orderedText{c.Order, c.URL})
		if err != nil {
			return err
		}
		if !kept {
			hidden = before.Content
		}
		if c.Alias || c.Exempt || quality.Similarity(hidden.Text, text) >= replacedBelow {
			continue
		}
		if err := copies.Delete(tx, c.key()); err != nil {
			return err
		}
	}
	order, _, err := tx.OrderFor(l.URL)
	l.Ordered = order.Reason
	return err
}

// dropCopies forgets all that an order kept, and returns the URLs of its copies.
func (tx *Tx) dropCopies(o RemovalOrder) (urls []string, err error) {
	err = deleteWhere(tx, copies, "", func(c orderedCopy) bool {
		if c.Order == o.key() {
			urls = append(urls, c.URL)
		}
		return c.Order == o.key()
	})
	if err != nil {
		return nil, err
	}
	if err := deleteWhere(tx, textKeys, weburl.Site(o.URL)+" ", func(text orderedText) bool { return text.Order == o.key() }); err != nil {
		return nil, err
	}
	if err := orderedTexts.DeleteAll(tx, o.key()+" "); err != nil {
		return nil, err
	}
	return urls, searchedOrders.Delete(tx, o.key())
}

func deleteWhere[T any](tx *Tx, table Table[T], prefix string, matches func(T) bool) error {
	var keys []string
	err := table.Scan(tx, prefix, func(key string, record T) bool {
		if matches(record) {
			keys = append(keys, key)
		}
		return true
	})
	for i := 0; i < len(keys) && err == nil; i++ {
		err = table.Delete(tx, keys[i])
	}
	return err
}

// Exempt reinstates a copy that an order hides, and leaves the order in force. It reports whether the page came back.
func (s *Store) Exempt(url string, o RemovalOrder) (back bool, err error) {
	err = s.Update(func(tx *Tx) error {
		c := orderedCopy{Copy: Copy{URL: url}, Order: o.key(), Exempt: true}
		if err := copies.Put(tx, c.key(), c); err != nil {
			return err
		}
		tx.Record(RemovalOrder{URL: url, Reason: o.Reason, Note: o.Note}.line(tx.now, journal.Repealed))
		return tx.each(url, false, func(l Listing) (err error) {
			back, err = tx.reinstate(l)
			return err
		})
	})
	return back, err
}
