package postgres

import (
	"slices"

	"github.com/redoline/redoline/schema"
)

// The stream describes a table as it was at some time between two that we know:
// that of our definition, and the catalog's. Numbers are given out in order and
// never again, so it had every column that both have, some of those that have been
// dropped since, and the first few of the new ones. Often only one choice is as many.

// numbering returns the numbers of the columns that the stream has named, or nil.
// If they are not proven, they are those of the columns that have or had these names.
// width is the highest number that had been given out when t was right.
func numbering(names []string, t *schema.Table, width int, now *table) (numbers []int, proven bool) {
	var kept, added, dropped []int
	for _, c := range t.Columns {
		width = max(width, c.Slot)
		if now.def.Index(c.Slot) >= 0 {
			kept = append(kept, c.Slot)
		} else {
			dropped = append(dropped, c.Slot)
		}
	}
	for n := 1; n <= now.Width; n++ {
		switch there := now.def.Index(n) >= 0; {
		case there && !slices.Contains(kept, n):
			added = append(added, n)
		case !there && n > width && !slices.Contains(now.generated, n):
			dropped = append(dropped, n)
		}
	}
	slices.Sort(dropped)

	choices := 0
	for j := range len(added) + 1 {
		maybe := dropped
		if j < len(added) && added[j] > width { // a later column cannot have been there without that one
			end, _ := slices.BinarySearch(dropped, added[j])
			maybe = dropped[:end]
		}
		switch k := len(names) - len(kept) - j; {
		case k == 0, k == len(maybe):
			choices++
			numbers = slices.Concat(kept, added[:j], maybe[:k])
		case k > 0 && k < len(maybe):
			choices += 2
		}
	}
	slices.Sort(numbers)
	if choices == 1 {
		return numbers, true
	}
	return byName(names, t, now.def, kept), false
}

func byName(names []string, was, now *schema.Table, kept []int) []int {
	for _, order := range [][]*schema.Table{{now}, {was, now}} {
		var numbers []int
		for _, name := range names {
			for _, t := range order {
				if i := t.IndexOfName(name); i >= 0 {
					numbers = append(numbers, t.Columns[i].Slot)
					break
				}
			}
		}
		sound := len(slices.Compact(numbers)) == len(names) && slices.IsSorted(numbers)
		for _, c := range was.Columns { // whose values must not go to another column, as it may be of the key
			if i := slices.Index(numbers, c.Slot); slices.Contains(kept, c.Slot) && (i < 0 || sound && names[i] != c.Name) {
				sound = false
			}
		}
		if sound {
			return numbers
		}
	}
	return nil
}
