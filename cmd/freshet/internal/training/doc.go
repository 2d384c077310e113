// Package training holds the workload for profile-guided optimisation. From the repository's root, this remakes the
// profile, which `go build` then uses of its own accord:
//
//	go test -trimpath -pgo=off -bench . -benchtime 1x -o training.test -cpuprofile training.prof ./cmd/freshet/internal/training
//	go tool pprof -proto training.test training.prof > cmd/freshet/default.pgo
//
// FRESHET_CORPUS must name a folder with a folder of HTML for each site.
package training
