package kernel

import (
	"math"

	"golang.org/x/sys/cpu"
)

func fastest() routines {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return portable
	}
	return routines{
		tile: tileAVX2,
		gelu: geluAVX2,
		softmax: func(m Matrix, scale float32) {
			for j := 0; j < m.Cols; j += 8 {
				softmaxAVX2(&m.Data[j], m.Stride, m.Rows, scale*math.Log2E)
			}
		},
		addNorm: func(x, add Matrix, gain, bias []float32, epsilon float32) {
			for j := 0; j < x.Cols; j += Lanes {
				addNormAVX2(&x.Data[j], x.Stride, &add.Data[j], add.Stride, x.Rows, &gain[0], &bias[0], 1/float32(x.Rows), epsilon)
			}
		},
		dot: inBlocks(dotAVX2),
	}
}

//go:noescape
func tileAVX2(c *float32, cStride int, a *float32, aRow, aCol int, b *float32, bStride, depth int, bias *float32)

//go:noescape
func geluAVX2(row []float32)

//go:noescape
func softmaxAVX2(x *float32, stride, rows int, scale float32)

//go:noescape
func addNormAVX2(x *float32, xStride int, add *float32, addStride, rows int, gain, bias *float32, share, epsilon float32)

//go:noescape
func dotAVX2(scores *int32, count int, query *int8, size int, rows *int8)
