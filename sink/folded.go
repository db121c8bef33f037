package sink

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
)

// foldTransaction returns the batches of a transaction for an Inert target. It goes table by table, with one change for each key.
func foldTransaction(rows []sequenced, applier *rowApplier, rekeys bool) ([]Batch, error) {
	byTable := map[int64][]sequenced{}
	for _, row := range rows {
		byTable[row.table.ID] = append(byTable[row.table.ID], row)
	}
	var all []Batch
	for _, id := range slices.Sorted(maps.Keys(byTable)) {
		b, err := applier.batcher(byTable[id][0].table)
		if err != nil {
			return nil, err
		}
		batches, err := foldTable(b, byTable[id], rekeys)
		if err != nil {
			return nil, err
		}
		all = append(all, batches...)
	}
	return all, nil
}

// foldTable leaves a table's changes in their order if one may alter a key, so that this is still one update.
func foldTable(b batcher, rows []sequenced, rekeys bool) ([]Batch, error) {
	if b.projection == nil {
		return nil, nil
	}
	sortBySequence(rows)
	records := make([]*kgo.Record, len(rows))
	for i, row := range rows {
		records[i] = row.record
	}
	mayRekey := rekeys && (b.projection.rekeyed || slices.ContainsFunc(records, event.IsRekey))
	if !mayRekey {
		return b.batches(records)
	}

	b.rekeys = true
	var ordered orderedBatches
	for row, records := range changesOf(rows, true) {
		if err := ordered.add(b, row, records); err != nil {
			return nil, err
		}
	}
	return ordered.batches, nil
}
