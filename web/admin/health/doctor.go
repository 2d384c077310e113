package health

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"freshet/crawl/render"
	"freshet/index"
	"freshet/index/embed"
	"freshet/internal/cluster"
	"freshet/internal/config"
	"freshet/internal/datadir"
	"freshet/internal/disk"
	"freshet/internal/formatversion"
	"freshet/internal/journal"
	"freshet/internal/store"
	"freshet/internal/textfmt"
	"freshet/serve/release"
)

// Diagnosis is one line of the doctor's report. Remedy is empty when the part is sound.
type Diagnosis struct{ Part, Text, Remedy string }

const (
	tryAgain      = "see to that, then run the doctor again"
	restoreBackup = "stop the daemon and run `freshet restore FILE` with the latest backup, which carries over the later removals; " +
		"without one, start an empty folder, add the sources again and repeat any removals"
)

// Doctor checks each part of a data folder separately, so that a part that cannot be opened hides no other. Only the process that
// holds the store can check the store, so checkStore asks that process to run Monitor.CheckStore.
func Doctor(ctx context.Context, dir string, checkStore func() ([]Diagnosis, error)) []Diagnosis {
	if err := datadir.Check(dir); err != nil {
		return []Diagnosis{{"folder", err.Error(), tryAgain}}
	}
	settings := Diagnosis{Part: "settings", Text: "all understood"}
	cfg, err := config.Load(dir)
	if err != nil {
		settings = Diagnosis{"settings", err.Error(), "correct that line, then run the doctor again"}
	}
	stored, err := checkStore()
	if errors.Is(err, store.ErrDamaged) {
		stored = append(stored, Diagnosis{"store", err.Error(), restoreBackup})
	} else if err != nil {
		stored = append(stored, Diagnosis{"store", "not verified: " + err.Error(), tryAgain})
	}
	return slices.Concat([]Diagnosis{settings}, stored, checkOpenSearch(ctx, dir, cfg), checkVersions(ctx, dir, cfg), checkModel(dir, cfg), checkJournal(dir), checkDisk(dir))
}

// CheckStore verifies every record, and adds what else only the process that holds the store knows.
func (m *Monitor) CheckStore(ctx context.Context) (found []Diagnosis, err error) {
	records, damaged, err := m.Store.Check()
	if err != nil {
		return nil, err
	}
	if problem := m.Disk.Problem(); problem != "" {
		found = append(found, Diagnosis{"room", problem, "make room as it says; new pages are then taken again"})
	}
	if problem := m.Proxies.Problem(); problem != "" {
		found = append(found, Diagnosis{"proxy", problem, "do as it says; each visitor then has an allowance of their own"})
	}
	for _, problem := range m.SignInProblems() {
		found = append(found, Diagnosis{"sign-in", problem, "do as it says, and restart the daemon if that changes a setting"})
	}
	if problem := m.Certificates.Problem(); problem != "" {
		found = append(found, Diagnosis{"https", problem, "see to that; a new certificate is used without a restart"})
	}
	switch {
	case !m.Crawler.Sources.Renders():
	case m.Roster != nil && m.Roster.HasWorker(cluster.Render, false) && render.CheckInstalled(m.Config.Render) != nil:
		found = append(found, Diagnosis{Part: "browser", Text: "there is none here, so only the workers render"})
	default:
		found = append(found, checkBrowser(ctx, m.Config.Render))
	}
	found = append(found, m.diagnoseCluster(ctx)...)
	if len(damaged) == 0 {
		found = append(found, Diagnosis{Part: "store", Text: textfmt.Count(records, "record") + " match their checksums"})
	}
	for _, damage := range damaged {
		d := Diagnosis{"store", fmt.Sprintf("the record %q in %s fails its checksum", damage.Key, damage.Table), restoreBackup}
		if damage.IsContent() {
			d.Remedy = "`freshet crawl --all` fetches the page again (import it again if it was imported); builds leave it out until then"
		}
		found = append(found, d)
	}
	return found, nil
}

// checkModel verifies the files of the chosen model, unless it is a server's.
func checkModel(dir string, cfg config.Config) []Diagnosis {
	spec, on, err := embed.Chosen(dir, cfg)
	if err == nil && (!on || spec.URL != "") {
		return nil
	}
	if err == nil {
		err = spec.Check()
	}
	if err != nil {
		return []Diagnosis{{"model", err.Error(), "do as it says, or run `freshet model off`; searches go by words until then"}}
	}
	return []Diagnosis{{Part: "model", Text: spec.Name + " matches its checksum"}}
}

// checkBrowser starts one from this process, since a service's restrictions may stop what works from a shell.
func checkBrowser(ctx context.Context, cfg config.Render) Diagnosis {
	version, sandboxed, err := render.Try(ctx, cfg)
	switch {
	case err != nil:
		return Diagnosis{"browser", err.Error(), tryAgain}
	case !sandboxed:
		return Diagnosis{Part: "browser", Text: version + " starts, but without its sandbox, because Freshet runs as root"}
	}
	return Diagnosis{Part: "browser", Text: version + " starts, with its sandbox on"}
}

func checkOpenSearch(ctx context.Context, dir string, cfg config.Config) []Diagnosis {
	ctx, cancel := context.WithTimeout(ctx, clusterTimeout)
	defer cancel()
	nodes, err := release.CheckCluster(ctx, dir, cfg)
	if err != nil {
		return []Diagnosis{{"cluster", err.Error(),
			"see to that, and Freshet catches up by itself; or set index.engine = \"bleve\" and run `freshet build` to search without the cluster"}}
	}
	if nodes == 0 {
		return nil
	}
	text := "it can be searched and written to, and has " + textfmt.Count(nodes, "data node")
	if nodes < 2 || cfg.Index.Replicas == 0 {
		text += "; without a replica, search would not survive the loss of a node"
	}
	return []Diagnosis{{Part: "cluster", Text: text}}
}

func checkVersions(ctx context.Context, dir string, cfg config.Config) (found []Diagnosis) {
	for _, v := range release.Check(ctx, dir, cfg) {
		d := Diagnosis{Part: "version", Remedy: "`freshet build` makes a new version from the store; a damaged one is never served"}
		switch {
		case v.Err == nil:
			d.Text, d.Remedy = v.Version+" matches its manifest", ""
		case errors.Is(v.Err, index.ErrOutdated):
			d.Text, d.Remedy = v.Version+" was built by an earlier Freshet; the next run, build or search replaces it", ""
		case errors.Is(v.Err, index.ErrUnavailable):
			d.Text, d.Remedy = v.Version+" is not verified: "+v.Err.Error(), "see to the cluster, then run the doctor again"
		case v.Version != "":
			d.Text = v.Version + ": " + v.Err.Error()
		case errors.Is(v.Err, formatversion.ErrTooNew): // active.json, which no build replaces
			d.Text, d.Remedy = v.Err.Error(), "run the newer Freshet that wrote it, or restore a backup from before the upgrade"
		default:
			d.Text = v.Err.Error()
		}
		found = append(found, d)
	}
	return found
}

func checkJournal(dir string) (found []Diagnosis) {
	files, problems, err := journal.Check(filepath.Join(dir, datadir.Journal))
	if err != nil {
		return []Diagnosis{{"journal", err.Error(), tryAgain}}
	}
	if len(problems) == 0 {
		return []Diagnosis{{Part: "journal", Text: textfmt.Count(files, "file") + ", none lost or damaged"}}
	}
	for _, problem := range problems {
		found = append(found, Diagnosis{"journal", problem.Error(),
			"copy the file back from a backup if one has it whole; otherwise leave it, and the figures that depend on it will say \"no data\""})
	}
	return found
}

func checkDisk(dir string) []Diagnosis {
	const low = 64 << 20 // too little for a crawl run's writes, let alone a build
	free, err := disk.Free(dir)
	if err != nil {
		return []Diagnosis{{"disk", err.Error(), "check that the data folder's file system is mounted"}}
	}
	d := Diagnosis{Part: "disk", Text: textfmt.Bytes(free) + " free"}
	if free < low {
		d.Remedy = "free some space; the crawl and the builds then go on by themselves"
	}
	return []Diagnosis{d}
}
