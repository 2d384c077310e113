package kernel

import "math"

func multiply(c Matrix, a Factor, b Matrix, bias []float32) {
	for i := range c.Rows {
		var first float32
		if bias != nil {
			first = bias[i]
		}
		for j := 0; j < c.Cols; j += 8 {
			s0, s1, s2, s3, s4, s5, s6, s7 := first, first, first, first, first, first, first, first
			for k := range b.Rows {
				w, x := a.Data[i*a.RowStep+k*a.ColStep], (*[8]float32)(b.Data[k*b.Stride+j:])
				s0, s1, s2, s3 = s0+w*x[0], s1+w*x[1], s2+w*x[2], s3+w*x[3]
				s4, s5, s6, s7 = s4+w*x[4], s5+w*x[5], s6+w*x[6], s7+w*x[7]
			}
			*(*[8]float32)(c.Data[i*c.Stride+j:]) = [8]float32{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}

// exp2 is 2 to the power of x, within 4 parts in a million. Limiting x keeps products clear of denormal numbers, which are slow.
func exp2(x float32) float32 {
	x = min(max(x, -60), 60)
	whole := int32(x+64.5) - 64
	f := x - float32(whole)
	power := 0.99999926 + f*(0.69312181+f*(0.24024745+f*(0.05591786+f*0.0095701019)))
	return math.Float32frombits(math.Float32bits(power) + uint32(whole<<23))
}

func softmax(m Matrix, scale float32) {
	for j := range m.Cols {
		most, sum := m.Data[j], float32(0)
		for i := j; i < len(m.Data); i += m.Stride {
			most = max(most, m.Data[i])
		}
		for i := j; i < len(m.Data); i += m.Stride {
			m.Data[i] = exp2((m.Data[i] - most) * scale * math.Log2E)
			sum += m.Data[i]
		}
		for i := j; i < len(m.Data); i += m.Stride {
			m.Data[i] /= sum
		}
	}
}

// gelu takes the normal distribution as the logistic function of an odd polynomial, which is within 0.00003 of the exact form.
func gelu(row []float32) {
	for i, x := range row {
		square := min(x*x, 36)
		row[i] = x / (1 + exp2(x*(-2.3011213+square*(-0.10677572+square*0.0010142631))))
	}
}

func addNorm(x, add Matrix, gain, bias []float32, epsilon float32) {
	for j := range x.Cols {
		var mean, variance float32
		for i := range x.Rows {
			x.Data[i*x.Stride+j] += add.Data[i*add.Stride+j]
			mean += x.Data[i*x.Stride+j]
		}
		mean /= float32(x.Rows)
		for i := range x.Rows {
			d := x.Data[i*x.Stride+j] - mean
			variance += d * d
		}
		scale := float32(1 / math.Sqrt(float64(variance/float32(x.Rows)+epsilon)))
		for i := range x.Rows {
			x.Data[i*x.Stride+j] = (x.Data[i*x.Stride+j]-mean)*scale*gain[i] + bias[i]
		}
	}
}

func dot(scores []int32, query, rows []int8) {
	for i := range scores {
		var sum int32
		for k, x := range rows[i*len(query):][:len(query)] {
			sum += int32(x) * int32(query[k])
		}
		scores[i] = sum
	}
}
