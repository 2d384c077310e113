package table

import (
	"math"
	"slices"
)

// Percentile returns the least of the values that p percent of them do not exceed.
func Percentile(values []float64, p float64) float64 {
	rank := int(math.Ceil(p * float64(len(values)) / 100))
	return slices.Sorted(slices.Values(values))[max(rank, 1)-1]
}

// Median returns the middle value, or the mean of the middle two.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Mean returns the average.
func Mean(values []float64) (mean float64) {
	for _, value := range values {
		mean += value / float64(len(values))
	}
	return mean
}

// Slope returns how much evenly spaced samples rise from one to the next, by least squares.
func Slope(samples []float64) float64 {
	var covariance, variance float64
	for i, y := range samples {
		x := float64(i) - float64(len(samples)-1)/2
		covariance += x * y
		variance += x * x
	}
	return covariance / variance
}
