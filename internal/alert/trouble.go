// Package alert tells the operator of each trouble twice: when it starts and when it ends.
//
// A Desk is shown what is wrong now, over and over. Its ledger turns that into numbered changes, and each channel
// remembers the last change that it has told. The ledger lives in memory and is copied to a file, not to the store,
// so that the news of a full disk still gets out.
package alert

import (
	"fmt"
	"time"
)

// Kind is a class of trouble. Its name is in webhooks and metrics.
type Kind string

// The kinds of trouble.
const (
	Halt     Kind = "halt"
	Runs     Kind = "crawl_runs"
	Source   Kind = "source"
	Gate     Kind = "gate"
	Build    Kind = "build"
	Failover Kind = "failover"
	Damage   Kind = "damage"
	Cluster  Kind = "cluster"
	Word     Kind = "control_word"
	Hub      Kind = "hub"
	Checker  Kind = "checker"
	Disk     Kind = "disk"
)

// Kinds lists them, the gravest first.
var Kinds = []Kind{Halt, Disk, Cluster, Damage, Failover, Build, Gate, Runs, Word, Checker, Source, Hub}

// nature is what all troubles of a kind share.
type nature struct {
	// title takes the subject, and many the number of subjects, if the kind has subjects.
	title, many     string
	meaning, advice string
	// A decisive trouble is ended by an act, so there is no need to wait and see.
	decisive bool
	// A fickle one is often over in a moment, so it must last before it counts.
	fickle bool
	// A crowd is other people's servers, which may fail by the hundred.
	crowd bool
}

var natures = map[Kind]nature{
	Halt: {
		title: "The crawler is halted", decisive: true,
		meaning: "Its audit found a request that broke a site's rules. Nothing is fetched until you lift the halt; search goes on.",
		advice:  "`freshet audit` shows the request. Find the cause, then run `freshet resume --note TEXT`.",
	},
	Runs: {
		title: "Crawl runs keep failing", decisive: true,
		meaning: "No new or changed page is found; search goes on with the old ones.",
		advice:  "`freshet crawl` shows the error, and `freshet doctor` checks the data folder.",
	},
	Source: {
		title: "The source %s keeps failing", many: "%d sources keep failing", crowd: true,
		meaning: "Pages that are indexed stay, but changes are not found. When many fail together, look at this machine's network and DNS.",
		advice:  "`freshet sources` lists the failures, `freshet check URL` tries one now, and `freshet drop URL` gives one up.",
	},
	Gate: {
		title: "A gate refused the new version", decisive: true,
		meaning: "Nothing was switched, so pages that wait for a build are not searchable.",
		advice:  "`freshet versions` has the verdicts. Mend the cause and run `freshet build`, or overrule the gate with `freshet build --force --note TEXT`.",
	},
	Build: {
		title: "The build failed", decisive: true,
		meaning: "Nothing was switched, so pages that wait for a build are not searchable.",
		advice:  "`freshet doctor` checks the data folder, and `freshet build` tries again.",
	},
	Failover: {
		title:   "The live search process failed",
		meaning: "It is started again. Meanwhile the standby answers, if there is one.",
		advice:  "`freshet status` shows which version answers. If it recurs, check the machine's memory, or run `freshet rollback`.",
	},
	Damage: {
		title: "A version cannot be served", decisive: true,
		meaning: "It is out of service. A live version is rebuilt from the store at once, a standby is replaced by the next build.",
		advice:  "`freshet doctor` checks the files, and `freshet build` makes a new version now.",
	},
	Cluster: {
		title: "The OpenSearch cluster is in trouble", fickle: true,
		meaning: "Searches, builds or the fast path may fail until it recovers. The store keeps every page.",
		advice:  "`freshet doctor` checks the cluster.",
	},
	Word: {
		title: "The %s control word is late", many: "%d control words are late", decisive: true,
		meaning: "New pages take longer to become searchable than /fresh promises.",
		advice:  "`freshet status` shows what holds the path up; `freshet crawl` and `freshet build` move it on.",
	},
	Hub: {
		title: "The WebSub hub at %s is silent", many: "%d WebSub hubs are silent", fickle: true, crowd: true,
		meaning: "Polling still finds the posts, but later than a push would.",
		advice:  "`freshet sources` names the feeds. Check that public_url can be reached from outside.",
	},
	Checker: {
		title: "The outside checker %s is silent", many: "%d outside checkers are silent", fickle: true,
		meaning: "Either it has stopped or it cannot reach this service. The monthly report will lack its checks.",
		advice:  "See to `freshet watch` on that machine, or retire it with `freshet watchers revoke NAME`.",
	},
	Disk: {
		title:   "Disk space is low",
		meaning: "The index stops growing, and builds may be refused.",
		advice:  "`freshet compact` gives back unused room, `freshet sources` shows the large sources, and `freshet drop URL` gives one up.",
	},
}

// Finding is something that is wrong now.
type Finding struct {
	// Subject tells apart the troubles of one kind: a source's URL, a checker's place. Most kinds have none.
	Subject string
	Detail  string
	// At is set for what is over in a moment. It is wrong only the first time that it is shown.
	At time.Time
}

// Survey is what is wrong now. A kind that could not be checked is left out, and its troubles stay as they are.
type Survey map[Kind][]Finding

// Trouble is a finding that has lasted, as the operator is told of it.
type Trouble struct {
	// ID is the same at the trouble's start and its end.
	ID      string `json:"id"`
	Kind    Kind   `json:"kind"`
	Subject string `json:"subject,omitempty"`
	// Title and Detail say what happened, Meaning what follows from it, and Advice which commands help.
	Title   string    `json:"title"`
	Detail  string    `json:"detail"`
	Meaning string    `json:"meaning"`
	Advice  string    `json:"advice"`
	Since   time.Time `json:"since"`
	// Until is when it was gone. An open trouble has one too, while we wait to see whether it comes back.
	Until *time.Time `json:"until"`
}

func (e episode) trouble(zone *time.Location) Trouble {
	n := natures[e.Kind]
	t := Trouble{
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
