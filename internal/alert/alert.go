// Package alert tells the operator of each problem twice: when it starts and when it ends.
//
// A Manager is given the present Conditions again and again. It turns them into numbered changes, and each channel
// remembers the last change that it has delivered. That state is kept in memory and copied to a file, not to the store,
// so that an alert about a full disk still gets out. The manual and the JSON call an alert a "trouble".
package alert

import (
	"fmt"
	"time"
)

// Kind is a class of alert. Its name is in webhooks and metrics.
type Kind string

// The kinds of alert.
const (
	Halt        Kind = "halt"
	Runs        Kind = "crawl_runs"
	Source      Kind = "source"
	SignIn      Kind = "sign_in"
	Gate        Kind = "gate"
	Build       Kind = "build"
	Failover    Kind = "failover"
	Damage      Kind = "damage"
	Cluster     Kind = "cluster"
	Model       Kind = "model"
	ControlWord Kind = "control_word"
	Hub         Kind = "hub"
	Watcher     Kind = "checker"
	Disk        Kind = "disk"
	Certificate Kind = "certificate"
	NATS        Kind = "nats"
	NoWorker    Kind = "no_worker"
	Worker      Kind = "worker"
	Replica     Kind = "replica"
)

// Kinds lists them, the gravest first.
var Kinds = []Kind{
	Halt, Disk, Certificate, Cluster, NATS, Replica, Damage, Failover, Build, Gate, Model, Runs, NoWorker, Worker, ControlWord, Watcher, SignIn, Source, Hub,
}

// kindInfo is what all alerts of a kind share.
type kindInfo struct {
	// title is a format for one subject, and many a format for the number of subjects, if the kind has subjects.
	title, many     string
	meaning, advice string
	// endsAtOnce marks a condition that only an action ends, so there is no need to wait and see whether it comes back.
	endsAtOnce bool
	// mustLast marks a condition that is often over in a moment. It raises an alert only after alerts.settle.
	mustLast bool
	// digested marks conditions of other people's servers, which may fail by the hundred. Their alerts are sent together.
	digested bool
}

var kindInfos = map[Kind]kindInfo{
	Halt: {
		title: "The crawler is halted", endsAtOnce: true,
		meaning: "Its audit found a request that broke a site's rules. Nothing is fetched until you lift the halt; search goes on.",
		advice:  "`freshet audit` shows the request. Find the cause, then run `freshet resume --note TEXT`.",
	},
	Certificate: {
		title: "The HTTPS certificate needs attention", mustLast: true,
		meaning: "Without a valid certificate, browsers refuse to open the search.",
		advice:  "Replace the files under `[https]`, or with ACME check that the authority can reach this server. No restart is needed.",
	},
	Runs: {
		title: "Crawl runs keep failing", endsAtOnce: true,
		meaning: "No new or changed page is found; search goes on with the old ones.",
		advice:  "`freshet crawl` shows the error, and `freshet doctor` checks the data folder.",
	},
	Source: {
		title: "The source %s keeps failing", many: "%d sources keep failing", digested: true,
		meaning: "Pages that are indexed stay, but changes are not found. When many fail together, look at this machine's network and DNS.",
		advice:  "`freshet sources` lists the failures, `freshet check URL` tries one now, and `freshet drop URL` gives one up.",
	},
	SignIn: {
		title: "The source %s cannot sign in", many: "%d sources cannot sign in", endsAtOnce: true,
		meaning: "Its credentials are not tried again, so that the account is not locked. Pages that are indexed stay, but changes are not found.",
		advice:  "Give it credentials again with `freshet add URL --credentials FILE`.",
	},
	Gate: {
		title: "A gate refused the new version", endsAtOnce: true,
		meaning: "Nothing was switched, so pages that wait for a build are not searchable.",
		advice:  "`freshet versions` has the verdicts. Mend the cause and run `freshet build`, or overrule the gate with `freshet build --force --note TEXT`.",
	},
	Build: {
		title: "The build failed", endsAtOnce: true,
		meaning: "Nothing was switched, so pages that wait for a build are not searchable.",
		advice:  "`freshet doctor` checks the data folder, and `freshet build` tries again.",
	},
	Failover: {
		title:   "The live search process failed",
		meaning: "It is started again. Meanwhile the standby answers, if there is one.",
		advice:  "`freshet status` shows which version answers. If it recurs, check the machine's memory, or run `freshet rollback`.",
	},
	Damage: {
		title: "A version cannot be served", endsAtOnce: true,
		meaning: "It is out of service. A live version is rebuilt from the store at once, a standby is replaced by the next build.",
		advice:  "`freshet doctor` checks the files, and `freshet build` makes a new version now.",
	},
	Model: {
		title:   "Search by meaning is failing",
		meaning: "Searches go on by words, and new pages are found by their words alone.",
		advice:  "`freshet embed` tries the model now. Mend its server or get it again, or turn it off with `freshet model off`.",
	},
	Cluster: {
		title: "The OpenSearch cluster is in trouble", mustLast: true,
		meaning: "Searches, builds or the fast path may fail until it recovers. The store keeps every page.",
		advice:  "`freshet doctor` checks the cluster.",
	},
	NATS: {
		title: "NATS is in trouble", mustLast: true,
		meaning: "While it is down, the daemon does the workers' jobs itself, and no change or removal reaches the replicas.",
		advice:  "`freshet cluster` shows how things stand. See to the NATS servers; Freshet catches up by itself.",
	},
	NoWorker: {
		title: "The daemon does the workers' jobs", mustLast: true,
		meaning: "Nothing is lost, but crawling and embedding are slower, and the requests leave from the daemon's machine.",
		advice:  "`freshet cluster` lists the workers. Start one, or if you run none on purpose, set `expect_workers = false` under `[cluster]`.",
	},
	Worker: {
		title: "The worker %s needs attention", many: "%d workers need attention", mustLast: true,
		meaning: "Its jobs go to the others.",
		advice:  "See to `freshet worker` on that machine, or retire it with `freshet cluster forget NAME`.",
	},
	Replica: {
		title: "The replica %s needs attention", many: "%d replicas need attention", mustLast: true,
		meaning: "If it is only cut off, it goes on answering for up to cluster.max_silence, and may show pages that were removed meanwhile.",
		advice:  "See to `freshet replica` on that machine, or take it out of the load balancer and retire it with `freshet cluster forget NAME`.",
	},
	ControlWord: {
		title: "The %s control word is late", many: "%d control words are late", endsAtOnce: true,
		meaning: "New pages take longer to become searchable than /fresh promises.",
		advice:  "`freshet status` shows what holds the path up; `freshet crawl` and `freshet build` move it on.",
	},
	Hub: {
		title: "The WebSub hub at %s is silent", many: "%d WebSub hubs are silent", mustLast: true, digested: true,
		meaning: "Polling still finds the posts, but later than a push would.",
		advice:  "`freshet sources` names the feeds. Check that public_url can be reached from outside.",
	},
	Watcher: {
		title: "The outside checker %s is silent", many: "%d outside checkers are silent", mustLast: true,
		meaning: "Either it has stopped or it cannot reach this service. The monthly report will lack its checks.",
		advice:  "See to `freshet watch` on that machine, or retire it with `freshet watchers revoke NAME`.",
	},
	Disk: {
		title:   "Disk space is low",
		meaning: "The index stops growing, and builds may be refused.",
		advice:  "`freshet compact` gives back unused room, `freshet sources` shows the large sources, and `freshet drop URL` gives one up.",
	},
}

// Condition is something that is wrong now.
type Condition struct {
	// Subject tells apart the alerts of one kind: a source's URL, a checker's name. Most kinds have none.
	Subject string
	Detail  string
	// At is set for an event, such as a failover. It counts only the first time that it is observed.
	At time.Time
}

// Conditions is what is wrong now. A kind that could not be checked is left out, and its alerts stay as they are.
type Conditions map[Kind][]Condition

// Alert is a condition that has lasted long enough to be sent.
type Alert struct {
	// ID is the same at the alert's start and its end.
	ID      string `json:"id"`
	Kind    Kind   `json:"kind"`
	Subject string `json:"subject,omitempty"`
	// Title and Detail say what happened, Meaning what follows from it, and Advice which commands help.
	Title   string    `json:"title"`
	Detail  string    `json:"detail"`
	Meaning string    `json:"meaning"`
	Advice  string    `json:"advice"`
	Since   time.Time `json:"since"`
	// Until is when the condition went away. An open alert may have one too, while we wait to see whether it comes back.
	Until *time.Time `json:"until"`
}

func (e incident) alert(zone *time.Location) Alert {
	n := kindInfos[e.Kind]
	t := Alert{
		ID: e.ID, Kind: e.Kind, Subject: e.Subject,
		Title: n.title, Detail: e.Detail, Meaning: n.meaning, Advice: n.advice, Since: e.Since.In(zone),
	}
	if n.many != "" {
		t.Title = fmt.Sprintf(n.title, e.Subject)
	}
	if !e.Gone.IsZero() {
		t.Until = new(e.Gone.In(zone))
	}
	return t
}
