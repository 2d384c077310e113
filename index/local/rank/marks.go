package rank

import (
	"encoding/binary"

	"freshet/index/score"
)

// marks is a set of positions in a page. Merging two lists of positions takes a branch at each that no processor can guess.
// Marking one list and looking the other up takes none, and needs neither in order.
type marks []byte

// margin is the number of bits before that of position 0.
const margin = score.Window - 1

// set makes some positions, moved by an offset, the only ones. No position after last may be marked or looked up.
func (m *marks) set(positions []int32, offset, last int32) {
	resize((*[]byte)(m), int(last)/8+8)
	bits := *m
	clear(bits)
	for _, position := range positions {
		bit := uint32(position + offset + margin)
		bits[bit/8] |= 1 << (bit % 8)
	}
}

// countPairs is score.CountPairs against the marks, for the positions before a boundary and for the others.
func (m marks) countPairs(positions []int32, distance, boundary int32) (ordered, near [2]int) {
	const window = 1<<(2*margin+1) - 1
	var exactly uint32
	if distance >= -margin && distance <= margin {
		exactly = 1 << (margin + distance)
	}
	var allOrdered, allNear uint32
	for _, position := range positions {
		around := binary.LittleEndian.Uint32(m[uint32(position)/8:]) >> (uint32(position) % 8)
		isOrdered, isNear := -(around&exactly)>>31, -(around&window)>>31
		if allOrdered, allNear = allOrdered+isOrdered, allNear+isNear; position < boundary {
			ordered[0], near[0] = ordered[0]+int(isOrdered), near[0]+int(isNear)
		}
	}
	ordered[1], near[1] = int(allOrdered)-ordered[0], int(allNear)-near[0]
	return ordered, near
}

// keep returns those of some positions that have a mark at an offset from them. It reuses the room of a slice, which may be theirs.
func (m marks) keep(room, positions []int32, offset int32) []int32 {
	resize(&room, len(positions))
	n := 0
	for _, position := range positions {
		bit := uint32(position + offset + margin)
		room[n] = position
		n += int(m[bit/8] >> (bit % 8) & 1)
	}
	return room[:n]
}
