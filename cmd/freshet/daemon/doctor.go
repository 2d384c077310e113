package daemon

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/disk"
	"freshet/internal/formatversion"
	"freshet/internal/journal"
	"freshet/internal/store"
	"freshet/internal/textfmt"
	"freshet/serve/release"
)

// Finding is one line of the doctor's report. Mend is empty when the part is sound.
type Finding struct{ Part, Text, Mend string }

const mendByRestore = "stop the daemon and run `freshet restore FILE` with the latest backup, which carries over the later removals; " +
	"without one, start an empty folder, add the sources again and repeat any removals"

// Examine checks each part of a data folder on its own, so that one that cannot be opened hides no other.
func Examine(ctx context.Context, dir string) []Finding {
	if err := CheckFolder(dir); err != nil {
		return []Finding{{"folder", err.Error(), "see to that, then run the doctor again"}}
	}
	cfg, err := config.Load(dir)
	findings := []Finding{examineSettings(err)}
	findings = append(findings, examineStore(ctx, dir)...)
	findings = append(findings, examineCluster(ctx, dir, cfg)...)
	findings = append(findings, examineVersions(ctx, dir, cfg)...)
	findings = append(findings, examineJournal(dir)...)
	return append(findings, examineDisk(dir))
}

func examineSettings(err error) Finding {
	if err != nil {
		return Finding{"settings", err.Error(), "correct that line, then run the doctor again"}
	}
	return Finding{Part: "settings", Text: "all understood"}
}

var checkStore = operation("check store", func(d *Daemon, _ context.Context, _ None, _ Progress) ([]Finding, error) {
	records, damaged, err := d.store.Check()
	if err != nil {
		return nil, err
	}
	var findings []Finding
	if trouble := d.diskTrouble(); trouble != "" {
		findings = append(findings, Finding{"room", trouble, "make room as it says; new pages are then taken again"})
	}
	if trouble := d.proxyTrouble(); trouble != "" {
		findings = append(findings, Finding{"proxy", trouble, "do as it says; each visitor then has an allowance of their own"})
	}
	if len(damaged) == 0 {
		findings = append(findings, Finding{Part: "store", Text: textfmt.Count(records, "record") + " match their checksums"})
	}
	for _, damage := range damaged {
		f := Finding{"store", fmt.Sprintf("the record %q in %s fails its checksum", damage.Key, damage.Table), mendByRestore}
		if damage.IsContent() {
			f.Mend = "`freshet crawl --all` fetches the page again (import it again if it was imported); builds leave it out until then"
		}
		findings = append(findings, f)
	}
	return findings, nil
})

func examineStore(ctx context.Context, dir string) []Finding {
	c := NewClient(dir, func(string) {})
	findings, err := checkStore.Call(ctx, c, None{})
	if err = errors.Join(err, c.Close()); err != nil {
		f := Finding{"store", "not verified: " + err.Error(), "see to that, then run the doctor again"}
		if store.IsDamage(err) {
			f = Finding{"store", err.Error(), mendByRestore}
		}
		findings = append(findings, f)
	}
	return findings
}

func examineVersions(ctx context.Context, dir string, cfg config.Config) (findings []Finding) {
	for _, v := range release.Check(ctx, dir, cfg) {
		f := Finding{"version", "", "`freshet build` makes a new version from the store; a damaged one is never served"}
		switch {
		case v.Err == nil:
			f.Text, f.Mend = v.Version+" matches its manifest", ""
		case errors.Is(v.Err, index.ErrUnavailable):
			f.Text, f.Mend = v.Version+" is not verified: "+v.Err.Error(), "see to the cluster, then run the doctor again"
		case v.Version == "":
			f.Text = v.Err.Error()
		default:
			f.Text = v.Version + ": " + v.Err.Error()
		}
		if v.Version == "" && errors.Is(v.Err, formatversion.ErrTooNew) { // no build replaces the pointer file
			f.Mend = "run the newer Freshet that wrote it, or restore a backup from before the upgrade"
		}
		findings = append(findings, f)
	}
	return findings
}

func examineJournal(dir string) (findings []Finding) {
	files, problems, err := journal.Check(filepath.Join(dir, journalFolder))
	if err != nil {
		return []Finding{{"journal", err.Error(), "see to that, then run the doctor again"}}
	}
	for _, problem := range problems {
		findings = append(findings, Finding{"journal", problem.Error(),
			"copy the file back from a backup if one has it whole; otherwise leave it, and the figures that depend on it will say \"no data\""})
	}
	if findings == nil {
		return []Finding{{Part: "journal", Text: textfmt.Count(files, "file") + ", none lost or damaged"}}
	}
	return findings
}

func examineDisk(dir string) Finding {
	const low = 64 << 20 // too little for a crawl run's writes, let alone a build
	free, err := disk.Free(dir)
	if err != nil {
		return Finding{"disk", err.Error(), "check that the data folder's file system is mounted"}
	}
	f := Finding{Part: "disk", Text: textfmt.Bytes(free) + " free"}
	if free < low {
		f.Mend = "free some space; the crawl and the builds then go on by themselves"
	}
	return f
}
