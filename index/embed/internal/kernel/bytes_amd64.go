package kernel

import "golang.org/x/sys/cpu"

var hasVNNI = cpu.X86.HasAVX512F && cpu.X86.HasAVX512VNNI

// roundVNNI rounds Lanes columns of one group.
//
//go:noescape
func roundVNNI(values *uint8, scale, least, x *float32, stride int, mean, balance *float32)

// tileVNNI makes tileRows rows and Strip columns of a product, from depth groups.
//
//go:noescape
func tileVNNI(c *float32, stride int, w *weightGroup, in *inputGroup, depth int, bias *float32)
