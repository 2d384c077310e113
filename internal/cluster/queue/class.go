package queue

import (
	"fmt"

	"freshet/internal/cluster"
)

// Class says which workers may take a job. Each class has a consumer of its own, so none waits behind another.
type Class struct {
	Ability cluster.Ability
	// Trusted keeps the job from the workers that the operator has not marked.
	Trusted bool
	// Urgent puts it in a line of its own, for which each worker keeps room.
	Urgent bool
}

// roles are those that have a stream, a bucket and a key. A trusted worker may use both sets.
var roles = []cluster.Role{cluster.Worker, cluster.TrustedWorker}

// classes returns those whose jobs are in a role's stream.
func classes(role cluster.Role) (all []Class) {
	for _, c := range []Class{
		{Ability: cluster.Visit}, {Ability: cluster.Visit, Urgent: true},
		{Ability: cluster.Render}, {Ability: cluster.Render, Urgent: true},
		{Ability: cluster.Embed},
	} {
		c.Trusted = role == cluster.TrustedWorker
		all = append(all, c)
	}
	return all
}

func (c Class) role() cluster.Role {
	if c.Trusted {
		return cluster.TrustedWorker
	}
	return cluster.Worker
}

func (c Class) consumer() string {
	if c.Urgent {
		return string(c.Ability) + "_urgent"
	}
	return string(c.Ability)
}

// subject is where a job of the class is published. The last part is its id, or a wildcard.
func (c Class) subject(id any) string {
	return fmt.Sprintf("%s%s.%s.%v", jobSubjects, c.role(), c.consumer(), id)
}

// mayTake reports whether a worker may have anything to do with the jobs of a role.
func mayTake(worker, jobs cluster.Role) bool {
	return worker == jobs || (worker == cluster.TrustedWorker && jobs == cluster.Worker)
}
