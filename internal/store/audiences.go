package store

import "freshet/internal/rights"

// audiences holds that of each limited source, by its URL. It outlives the source, because versions and journals do.
var audiences = NewTable[rights.Audience]("audiences")

// SetAudience records who may see a source's pages.
func (tx *Tx) SetAudience(source string, audience rights.Audience) error {
	if !audience.Limited() {
		return audiences.Delete(tx, source)
	}
	return audiences.Put(tx, source, audience)
}

// Audiences returns those of the limited sources, the dropped ones too.
func (tx *Tx) Audiences() (map[string]rights.Audience, error) {
	all := map[string]rights.Audience{}
	return all, audiences.Scan(tx, "", func(source string, audience rights.Audience) bool {
		all[source] = audience
		return true
	})
}

func (tx *Tx) limited(source string) bool { return source != "" && audiences.Has(tx, source) }
