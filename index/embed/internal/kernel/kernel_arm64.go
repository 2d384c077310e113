package kernel

func fastest() routines {
	neon := portable
	neon.tile = tileNEON
	neon.dot = inBlocks(dotNEON)
	return neon
}

//go:noescape
func tileNEON(c *float32, cStride int, a *float32, aRow, aCol int, b *float32, bStride, depth int, bias *float32)

//go:noescape
func dotNEON(scores *int32, count int, query *int8, size int, rows *int8)
