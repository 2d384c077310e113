package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// onEach runs a test with the portable routines, and with this processor's.
func onEach(t *testing.T, test func(*testing.T)) {
	defer func() { use = fastest() }()
	use = portable
	t.Run("portable", test)
	use = fastest()
	t.Run("fastest", test)
}

// random returns a view that starts at an odd column, as those of attention do.
func random(rows, cols int, size float64) Matrix {
	source := rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
	var m Matrix
	m.Resize(rows, (cols+Lanes)/Lanes*Lanes)
	for i := range m.Data {
		m.Data[i] = float32(source.NormFloat64() * size)
	}
	return m.View(0, 3, rows, cols)
}

func (m Matrix) at(i, j int) float64 { return float64(m.Row(i)[j]) }

func (m Matrix) clone() Matrix {
	m.Data = slices.Clone(m.Data)
	return m
}

func wantNear(t *testing.T, got Matrix, within float64, want func(i, j int) float64) {
	t.Helper()
	for i := range got.Rows {
		for j := range got.Cols {
			if !(math.Abs(got.at(i, j)-want(i, j)) <= within) {
				t.Fatalf("(%d, %d) of %d×%d is %v, want %v", i, j, got.Rows, got.Cols, got.at(i, j), want(i, j))
			}
		}
	}
}

func product(a, b Matrix, bias []float32) func(i, j int) float64 {
	return func(i, j int) float64 {
		sum := float64(bias[i])
		for k := range b.Rows {
			sum += a.at(i, k) * b.at(k, j)
		}
		return sum
	}
}

func TestMultiply(t *testing.T) {
	onEach(t, func(t *testing.T) {
		for _, rows := range []int{1, 5, 6, 7, 32} {
			for _, depth := range []int{1, 33} {
				a, b, c, bias := random(rows, depth, 1), random(depth, 48, 1), random(rows, 48, 1), random(1, rows, 1).Row(0)
				Multiply(c, a.Factor(), b, bias)
				wantNear(t, c, 1e-4, product(a, b, bias))

				turned := random(depth, rows, 1)
				for i := range rows * depth {
					turned.Row(i % depth)[i/depth] = a.Row(i / depth)[i%depth]
				}
				Multiply(c, turned.Transposed(), b, nil)
				wantNear(t, c, 1e-4, product(a, b, make([]float32, rows)))
			}
		}
	})
}

func TestAProductOfBytesIsCloseDespiteALargeFeature(t *testing.T) {
	if !CanRound(32, 384) {
		t.Skip("this processor has no AVX-512 VNNI")
	}
	a, b, c, bias := random(32, 384, 0.05), random(384, Strip, 1), random(32, Strip, 1), random(1, 32, 1).Row(0)
	for j := range Strip {
		b.Row(7)[j] *= 30
	}
	for k := range 384 {
		b.Row(k)[5] = 0 // as in the columns that no token fills
	}
	var sample Sample
	sample.Add(b)
	Round(a, bias, &sample).Multiply(c, b, new(ByteInput))
	wantNear(t, c, 0.06, product(a, b, bias))
}

func TestSoftmax(t *testing.T) {
	onEach(t, func(t *testing.T) {
		for _, before := range []Matrix{random(1, 16, 1), random(37, 32, 5), random(9, 16, 500)} {
			after := before.clone()
			Softmax(after, 0.25)
			wantNear(t, after, 2e-5, func(i, j int) (sum float64) {
				for k := range before.Rows {
					sum += math.Exp((before.at(k, j) - before.at(i, j)) / 4)
				}
				return 1 / sum
			})
		}
	})
}

func TestGELU(t *testing.T) {
	onEach(t, func(t *testing.T) {
		for _, before := range []Matrix{random(50, 32, 3), random(5, 16, 100)} {
			after := before.clone()
			GELU(after)
			wantNear(t, after, 4e-5, func(i, j int) float64 { return before.at(i, j) * (1 + math.Erf(before.at(i, j)/math.Sqrt2)) / 2 })
		}
	})
}

func TestAddNorm(t *testing.T) {
	onEach(t, func(t *testing.T) {
		before, add, norm := random(21, 32, 3), random(21, 48, 1), random(2, 21, 1)
		after := before.clone()
		AddNorm(after, add, norm.Row(0), norm.Row(1), 0.5)
		wantNear(t, after, 1e-5, func(i, j int) float64 {
			var mean, square float64
			for k := range 21 {
				x := before.at(k, j) + add.at(k, j)
				mean, square = mean+x/21, square+x*x/21
			}
			return (before.at(i, j)+add.at(i, j)-mean)/math.Sqrt(square-mean*mean+0.5)*norm.at(0, i) + norm.at(1, i)
		})
	})
}

func TestDotIsExact(t *testing.T) {
	for _, size := range []int{0, 5, 32, 100, 384, 1536} {
		for _, count := range []int{0, 1, 4100} {
			rows := make([]int8, size*(count+1))
			for i := range rows {
				rows[i] = int8(uint32(i) * 2654435761 >> 24)
			}
			query := rows[size*count:]
			if size > 1 {
				query[0], query[1], rows[0], rows[1] = -128, -128, -128, -128
			}
			got, want := make([]int32, count), make([]int32, count)
			for i, x := range rows[:size*count] {
				want[i/size] += int32(x) * int32(query[i%size])
			}
			if Dot(got, query, rows); !slices.Equal(got, want) {
				t.Errorf("%d rows of %d differ", count, size)
			}
		}
	}
}

func BenchmarkDot(b *testing.B) {
	scores, rows := make([]int32, 200_000), slices.Repeat([]int8{1}, 200_000*384)
	b.SetBytes(int64(len(rows)))
	for b.Loop() {
		Dot(scores, rows[:384], rows)
	}
}
