//go:build !amd64

package kernel

const hasVNNI = false

func roundVNNI(*uint8, *float32, *float32, *float32, int, *float32, *float32) {
	panic("CanRound is false")
}

func tileVNNI(*float32, int, *weightGroup, *inputGroup, int, *float32) { panic("CanRound is false") }
