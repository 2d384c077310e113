package admin

import (
	"context"
	"errors"
	"net/http"

	"freshet/internal/cluster"
)

const clusterTab = "/admin/cluster"

var errNoCluster = problemf(http.StatusNotFound, "there is no cluster; to let workers and replicas join, set urls under [cluster] in freshet.toml")

func (s *Server) clusterTopic() topic {
	return topic{
		pages: []adminPage{{
			Path: clusterTab, Title: "Cluster", Template: "cluster", Live: true, Load: s.cluster, Unused: func() bool { return s.Roster == nil },
		}},
		actions: []action{{
			Path: clusterTab + "/forget", Name: "forget peer", Tab: clusterTab, Title: "Forget a worker or a replica", Button: "Forget it",
			About:   "Drops one that is gone for good from the list, which ends its alert.",
			Fields:  []field{{Name: "name", Label: "Name", Control: textBox, Required: true}},
			Prepare: s.forgetPeer,
		}},
	}
}

func (s *Server) cluster(x exchange) (any, error) {
	switch {
	case s.Roster == nil:
		return nil, errNoCluster
	case x.wantsJSON():
		return s.CheckNATS(x.r.Context()), nil
	}
	return s.Cluster(), nil // the page is loaded again and again
}

func (s *Server) forgetPeer(f *form) task {
	name := f.text("name")
	return task{
		Subject: name,
		Confirm: ask("Forget "+name+"?", "If it is a replica, removals no longer wait for it or name it, so delete its data folder too."),
		Run: func(context.Context, func(string)) (outcome, error) {
			if s.Roster == nil {
				return outcome{}, errNoCluster
			}
			err := s.Roster.Forget(name)
			if errors.Is(err, cluster.ErrUnknownPeer) {
				err = problemf(http.StatusNotFound, "%v; `freshet cluster` lists them", err)
			} else if err == nil {
				err = s.Reporter.ForgetReplica(name)
			}
			if err != nil {
				return outcome{}, err
			}
			return did(struct{}{}, "Forgot %s", name), nil
		},
	}
}
