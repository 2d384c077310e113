package remote

import "context"

// Groups returns the URLs in the duplicate groups of some pages, up to the cluster's limit on one answer.
func (v *View) Groups(ctx context.Context, urls []string) (map[int64][]string, error) {
	pages, err := v.byURL(ctx, urls, v.showing())
	if err != nil || len(pages) == 0 {
		return nil, err
	}
	var wanted []int64
	for _, p := range pages {
		wanted = append(wanted, p.Group)
	}
	members, err := v.entries(ctx, cardsOf(allOf(oneOf(groupField, wanted...), v.showing()), maxListed))
	groups := map[int64][]string{}
	for _, m := range members {
		groups[m.Group] = append(groups[m.Group], m.URL)
	}
	return groups, err
}
