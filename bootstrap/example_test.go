package bootstrap_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/bootstrap"
)

// Eight tasks were run on two seeds each. The tasks, not the sixteen runs, are
// what the interval counts.
func ExampleMeans() {
	design := bootstrap.Design{Task: []int{0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7}}
	success := []float64{1, 1, 1, 0, 0, 0, 1, 1, 0, 1, 1, 1, 0, 0, 1, 1}
	dists, err := bootstrap.Means(design, [][]float64{success}, bootstrap.Options{Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f with error %.3f on %.0f degrees of freedom\n", dists[0].Estimate, dists[0].StdErr, dists[0].DF)
	// Output: 0.625 with error 0.157 on 7 degrees of freedom
}

// Any statistic can be resampled: here, the steps spent for each success.
func ExampleRun() {
	design := bootstrap.Design{Task: []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}}
	steps := []float64{12, 30, 9, 14, 22, 8, 17, 30, 11, 15}
	success := []float64{1, 0.2, 1, 1, 0.6, 1, 0.8, 0.4, 1, 1}
	stepsPerSuccess := func(dst, weights []float64) {
		dst[0] = floats.Dot(weights, steps) / floats.Dot(weights, success)
	}
	dists, err := bootstrap.Run(design, 1, stepsPerSuccess, bootstrap.Options{Seed: 1, Jackknife: true})
	if err != nil {
		log.Fatal(err)
	}
	lower, upper := dists[0].Interval(0.95, bootstrap.BCa)
	fmt.Printf("%.0f steps, from %.0f to %.0f\n", dists[0].Estimate, lower, upper)
	// Output: 21 steps, from 14 to 39
}
