package score

// CountPairs counts the positions in a that have one of b a distance after them, and those that have one near.
func CountPairs(a, b []int32, distance int32) (ordered, near int) {
	for _, position := range a {
		for len(b) > 0 && b[0] <= position-Window {
			b = b[1:]
		}
		if len(b) == 0 {
			break
		}
		if b[0] >= position+Window {
			continue
		}
		near++
		for _, other := range b {
			if other >= position+distance {
				if other == position+distance {
					ordered++
				}
				break
			}
		}
	}
	return ordered, near
}
