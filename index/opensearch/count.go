package opensearch

import (
	"context"
	"encoding/json"
	"fmt"
	"math"

	"freshet/index/internal/engine"
	"freshet/index/internal/match"
	"freshet/index/opensearch/client"
	"freshet/index/query"
)

// Duplicates count once, so to count results is to count distinct groups. The cluster's own
// aggregation for that only estimates, so a script collects the groups in sets.

const (
	// maxGroups bounds a set, and so the heap that a request takes on a node, to a few megabytes.
	maxGroups = 50_000
	// maxTotal is where a search stops counting unless it was asked for the counts. A script is slow.
	maxTotal = 10_000
	// maxHosts stays below the 65,535 buckets that a cluster allows by default.
	maxHosts = 60_000
)

// countedFields are those of engine.Counts.
var countedFields = []string{siteField, langField, typeField, collectionField}

// countsOf takes the numbers by field and value.
func countsOf(byField map[string]map[string]int) engine.Counts {
	return engine.Counts{
		Sites: engine.CommonestFirst(byField[siteField]), Languages: engine.CommonestFirst(byField[langField]), Types: engine.CommonestFirst(byField[typeField]),
		Collections: engine.CommonestFirst(byField[collectionField]),
	}
}

// groupCounts is what the aggregation groupsBy returns.
type groupCounts struct {
	All     int
	ByField map[string]map[string]int
}

// groupsBy is the aggregation that counts groups: in all, and by the values of some fields, where control pages are left out.
// Each shard stops once it has most groups. A host in covering counts for each of the sites listed with it.
func groupsBy(fields []string, covering map[string][]string, most int) object {
	return object{"scripted_metric": object{
		"params":      object{"fields": fields, "counted": []string{built, fresh}, "most": most},
		"init_script": `state.all = new HashSet(); state.by = [:]; for (def f : params.fields) state.by[f] = [:];`,
		"map_script": `
			if (state.all.size() >= params.most) return;
			def group = doc['` + groupField + `'].value;
			state.all.add(group);
			if (params.fields.isEmpty() || !params.counted.contains(doc['` + stateField + `'].value)) return;
			for (def f : params.fields) {
				if (doc[f].size() > 0) state.by[f].computeIfAbsent(doc[f].value, v -> new HashSet()).add(group);
			}`,
		"combine_script": `
			for (def sets : state.by.values()) sets.replaceAll((value, set) -> new ArrayList(set));
			return ['all': new ArrayList(state.all), 'by': state.by];`,
		"reduce_script": object{"params": object{"covering": covering}, "source": `
			def all = new HashSet(); def by = [:];
			for (def shard : states) {
				if (shard == null) continue;
				all.addAll(shard.all);
				for (def field : shard.by.entrySet()) {
					def sets = by.computeIfAbsent(field.key, f -> new HashMap());
					for (def found : field.value.entrySet()) {
						def values = field.key == '` + siteField + `' ? params.covering[found.key] : null;
						for (def value : values ?: [found.key]) sets.computeIfAbsent(value, v -> new HashSet()).addAll(found.value);
					}
				}
			}
			for (def sets : by.values()) sets.replaceAll((value, set) -> set.size());
			return ['all': all.size(), 'byField': by];`},
	}}
}

// totalAggregation counts the groups up to maxTotal. From there on its count is a lower bound.
func totalAggregation() object {
	return groupsBy([]string{}, map[string][]string{}, maxTotal) // the cluster takes no null parameter
}

func groupsIn(answer client.Answer) (counts groupCounts, err error) {
	if err := json.Unmarshal(answer.Aggregations[groupField].Value, &counts); err != nil {
		return counts, fmt.Errorf("read the cluster's count of the matches: %w", err)
	}
	return counts, nil
}

// Counts implements engine.View.
func (v *View) Counts(ctx context.Context) (engine.Counts, error) {
	return v.counts.get(v, func() (engine.Counts, error) {
		_, counts, err := v.countResults(ctx, v.visible())
		return counts, err
	})
}

// MayHold implements engine.View. Asking would cost as much as the search that it is to spare.
func (v *View) MayHold(string) bool { return true }

// CountAll implements engine.View. It counts duplicates one by one.
func (v *View) CountAll(ctx context.Context, queries []engine.Query) ([]int, error) {
	searches := make([]object, len(queries))
	for i, q := range queries {
		matching := allOf(v.visible(), match.Node[clause](clauseSets{v, q.IgnoreAnchors}, q.Clauses))
		searches[i] = object{"query": matching.json(), "size": 0, "track_total_hits": true, "terminate_after": engine.ExactTotal}
	}
	answers, err := v.client.SearchAll(ctx, v.name, searches)
	counts := make([]int, len(answers))
	for i, a := range answers {
		counts[i] = min(engine.ExactTotal, a.Hits.Total.Value)
	}
	return counts, err
}

// countResults counts the groups that a clause matches, exactly: in all, and as each value of a filter would leave them.
func (v *View) countResults(ctx context.Context, matching clause) (total int, counts engine.Counts, err error) {
	first, err := v.search(ctx, object{"query": allOf(matching).json(), "size": 0, "track_total_hits": true, "aggs": object{siteField: termsAggregation(siteField, maxHosts)}})
	if err != nil {
		return 0, counts, err
	}
	var hosts []string
	for _, bucket := range first.Aggregations[siteField].Buckets {
		hosts = append(hosts, bucket.Key)
	}
	aggs := object{groupField: groupsBy(countedFields, query.CoveringSites(hosts), math.MaxInt32)}
	byField := map[string]map[string]int{}
	for _, field := range countedFields {
		byField[field] = map[string]int{}
	}
	// To bound the sets, count one range of group numbers at a time. They are hashes, so equal ranges hold about as many.
	ranges := int64(first.Hits.Total.Value+maxGroups-1) / maxGroups
	for i := range ranges {
		width := 1<<groupBits/ranges + 1
		inRange := allOf(matching, compared(groupField, "gte", i*width), compared(groupField, "lt", (i+1)*width))
		answer, err := v.search(ctx, object{"query": inRange.json(), "size": 0, "track_total_hits": false, "aggs": aggs})
		if err != nil {
			return 0, counts, err
		}
		found, err := groupsIn(answer)
		if err != nil {
			return 0, counts, err
		}
		total += found.All
		for field, sums := range byField {
			for value, n := range found.ByField[field] {
				sums[value] += n
			}
		}
	}
	return total, countsOf(byField), nil
}
